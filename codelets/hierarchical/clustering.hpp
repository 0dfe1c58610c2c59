#pragma once

// What a device does with the points of a run of cells, whose blocks follow each other in a tile.

#include "codelets/loops/loops.hpp"
#include "tiles/hierarchical/sampler.hpp"

namespace tegula::detail {

/// Consecutive cells of a tree over this many points.
struct CellRun {
  Index points = 0;
  int level = 0;
  int first = 0;
  int count = 0;

  /// The sites that each cell's block has room for. Pads follow its own.
  [[nodiscard]] TEGULA_ANYWHERE int room() const {
    return static_cast<int>(divided_up(points, Index{1} << level));
  }
  /// Of its k-th cell, and of that one's first child.
  [[nodiscard]] TEGULA_ANYWHERE int size(int k) const { return points_in(points, level, first + k); }
  [[nodiscard]] TEGULA_ANYWHERE int first_half(int k) const {
    return points_in(points, level + 1, 2 * (first + k));
  }
  [[nodiscard]] TEGULA_ANYWHERE CellRun parents() const {
    return level == 0 ? *this : CellRun{points, level - 1, first / 2, divided_up(count, 2)};
  }
};

/// The points of a cell whose leverage is highest, as a multiple of the mean, from the highest down.
struct Oddest {
  static constexpr int most = 8;
  struct Entry {
    double oddity = 0;
    Index row = -1;
  };
  Entry entries[most];  // NOLINT(modernize-avoid-c-arrays): std::array is not for devices

  TEGULA_ANYWHERE void offer(Entry entry) {
    int k = most;
    for (; k > 0 && entry.oddity > entries[k - 1].oddity; --k) {
      if (k < most) entries[k] = entries[k - 1];
    }
    if (k < most) entries[k] = entry;
  }
  TEGULA_ANYWHERE void join(const Oddest& other) {
    for (const Entry entry : other.entries) offer(entry);
  }
};

template <class Device>
struct Clustering {
  /// Gives each cell its half of its parent's sites and their box. Those below the median of its longest
  /// side come first, and both halves keep their order.
  static void split(Device& device, CellRun cells, const Site* parents, Site* sites, Box* boxes);
  static void find_oddest(Device& device, CellRun cells, const Site* sites, const Box* boxes, Oddest* oddest);
  /// Leaves pads where there are too few.
  static void draw(Device& device, const SamplePlan& plan, const Site* pool, int samples_each, Site* samples);
};

extern template struct Clustering<Cpu>;
extern template struct Clustering<Gpu>;

}  // namespace tegula::detail
