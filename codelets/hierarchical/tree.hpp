#pragma once

// The codelets that build a cluster tree, find its outliers and draw samples.

#include "codelets/hierarchical/clustering.hpp"
#include "tiles/hierarchical/cell_arrays.hpp"

namespace tegula::detail {

struct SplitCells {
  static constexpr const char* name = "split";
  static double flops(CellRun /*cells*/, const CellsOut<Site>& /*sites*/, const CellsOut<Box>& /*boxes*/,
                      const CellsIn<Site>& /*above*/) {
    return 0;
  }

  template <class Device>
  static void run(Device& device, CellRun cells, const CellsOut<Site>& sites, const CellsOut<Box>& boxes,
                  const CellsIn<Site>& above) {
    Clustering<Device>::split(device, cells, above(cells.parents().first).data, sites(cells.first).data,
                              boxes(cells.first).data);
  }
};

struct FindOddest {
  static constexpr const char* name = "outliers";
  static double flops(CellRun /*cells*/, const CellsOut<Oddest>& /*oddest*/, const CellsIn<Site>& sites,
                      const CellsIn<Box>& /*boxes*/) {
    constexpr double per_point = 250;
    return per_point * sites.entries();
  }

  template <class Device>
  static void run(Device& device, CellRun cells, const CellsOut<Oddest>& oddest, const CellsIn<Site>& sites,
                  const CellsIn<Box>& boxes) {
    Clustering<Device>::find_oddest(device, cells, sites(cells.first).data, boxes(cells.first).data,
                                    oddest(cells.first).data);
  }
};

struct DrawSamples {
  static constexpr const char* name = "sample";
  using Shared = std::shared_ptr<const Sampler>;
  static double flops(const Shared& /*sampler*/, const CellsOut<Site>& /*samples*/, In<Site> /*pool*/) {
    return 0;
  }

  template <class Device>
  static void run(Device& device, const Shared& sampler, const CellsOut<Site>& samples, In<Site> pool) {
    Clustering<Device>::draw(device, sampler->plan(samples.cells()), pool.data, samples.rows(),
                             samples.tiles[0].data);
  }
};

}  // namespace tegula::detail
