#pragma once

// The codelets of nested bases, and of products with a kernel matrix. Each takes a run of cells. A cell's
// active points are its `parts`: the skeletons of its two children or, at a leaf, its own points.

#include "codelets/blas/blas.hpp"
#include "codelets/hierarchical/batched.hpp"
#include "tiles/hierarchical/cell_arrays.hpp"

namespace tegula::detail {

/// The blocks of a result.
template <class T>
Stack<T> stack_of(const CellsOut<T>& cells) {
  return {cells.tiles[0].data, cells.rows(), cells.columns(), cells.layout.runs.length()};
}

/// The rows of a cell's block that belong to one of its parts.
template <class T>
Block<T> rows_of_part(const Block<T>& block, int part, int parts) {
  const int each = block.rows() / parts;
  return block.part(part * each, 0, each, block.columns());
}

template <class T>
auto transposed(const Block<T>& block) {
  return block.seen(as_transpose);
}

/// Chooses each cell's skeleton among its active points, and z such that K(outside, active) is about
/// K(outside, skeleton) zᵀ.
template <class T>
struct Skeletonize {
  static constexpr const char* name = "skeleton";
  static double flops(const KernelFunction<T>& /*kernel*/, Cutoff /*cutoff*/, const CellsOut<T>& z,
                      const CellsOut<int>& /*chosen*/, const CellsIn<Site>& samples,
                      const CellsIn<Site>& /*below*/) {
    return samples.entries() * z.rows() * (flops_of_an_entry + multiply_add_flops<T> * z.rows());
  }

  template <class Device>
  static void run(Device& device, const KernelFunction<T>& kernel, Cutoff cutoff, const CellsOut<T>& z,
                  const CellsOut<int>& chosen, const CellsIn<Site>& samples, const CellsIn<Site>& below) {
    const int parts = z.rows() / below.rows();
    const TemporaryStack<T> a(device, samples.rows(), z.rows(), z.layout.runs.length());
    std::vector<KernelBlock<T>> blocks;
    for (Index k = 0; const int cell : z.cells()) {
      for (int part = 0; part < parts; ++part)
        blocks.push_back({samples(cell), below(cell * parts + part),
                          a[k].part(0, part * below.rows(), a.rows, below.rows())});
      ++k;
    }
    BatchedEntries<Device, T>::evaluate(device, kernel, blocks);
    // Each step with pivots goes over all entries. The triangle has the same skeleton, and fewer of them.
    if (3 * a.columns > 2 * a.rows)
      return BatchedQr<Device, T>::interpolate(device, a, cutoff, stack_of(z), chosen.tiles[0].data);
    BatchedQr<Device, T>::triangularize(device, a, a.columns);
    const TemporaryStack<T> triangles(device, a.columns, a.columns, a.count);
    std::vector<BlockCopy<T>> copies(a.count);
    for (int k = 0; k < a.count; ++k) copies[k] = {a[k], triangles[k]};
    BatchedEntries<Device, T>::copy(device, copies);
    BatchedQr<Device, T>::interpolate(device, triangles, cutoff, stack_of(z), chosen.tiles[0].data);
  }
};

/// Keeps as much of each block as the result has room for.
template <class T>
struct TrimCells {
  static constexpr const char* name = "trim";
  static double flops(const CellsOut<T>& /*to*/, const CellsIn<T>& /*from*/) { return 0; }

  template <class Device>
  static void run(Device& device, const CellsOut<T>& to, const CellsIn<T>& from) {
    std::vector<BlockCopy<T>> copies;
    for (const int cell : to.cells()) copies.push_back({from(cell), to(cell)});
    BatchedEntries<Device, T>::copy(device, copies);
  }
};

using SharedTree = std::shared_ptr<const ClusterTree>;

/// A leaf's rows, in the tile of a vector that starts with leaf `first`.
template <class T>
Block<T> rows_of_leaf(const ClusterTree& tree, int first, int leaf, const Block<T>& tile) {
  const auto top = [&](int cell) {
    return static_cast<int>(tree.start(tree.depth(), cell) - tree.start(tree.depth(), first));
  };
  return tile.part(top(leaf), 0, top(leaf + 1) - top(leaf), tile.columns());
}

/// Gives each leaf its rows of x, and zeros for its pads.
template <class T>
struct PadLeaves {
  static constexpr const char* name = "pad";
  static double flops(const SharedTree& /*tree*/, const CellsOut<T>& /*leaves*/, In<T> /*x*/) { return 0; }

  template <class Device>
  static void run(Device& device, const SharedTree& tree, const CellsOut<T>& leaves, In<T> x) {
    const std::vector<int> cells = leaves.cells();
    std::vector<BlockCopy<T>> copies;
    copies.reserve(cells.size());
    for (const int leaf : cells) copies.push_back({rows_of_leaf(*tree, cells[0], leaf, x), leaves(leaf)});
    BatchedEntries<Device, T>::copy(device, copies);
  }
};

template <class T>
struct UnpadLeaves {
  static constexpr const char* name = "pad";
  static double flops(const SharedTree& /*tree*/, Out<T> /*y*/, const CellsIn<T>& /*leaves*/) { return 0; }

  template <class Device>
  static void run(Device& device, const SharedTree& tree, Out<T> y, const CellsIn<T>& leaves) {
    const std::vector<int> cells = leaves.cells();
    std::vector<BlockCopy<T>> copies;
    copies.reserve(cells.size());
    for (const int leaf : cells) copies.push_back({leaves(leaf), rows_of_leaf(*tree, cells[0], leaf, y)});
    BatchedEntries<Device, T>::copy(device, copies);
  }
};

/// x = zᵀ (the x of the parts)
template <class T>
struct GatherUp {
  static constexpr const char* name = "upward";
  static double flops(const CellsOut<T>& x, const CellsIn<T>& z, const CellsIn<T>& /*below*/) {
    return multiply_add_flops<T> * z.entries() * x.columns();
  }

  template <class Device>
  static void run(Device& device, const CellsOut<T>& x, const CellsIn<T>& z, const CellsIn<T>& below) {
    const int parts = z.rows() / below.rows();
    std::vector<BlockProduct<T>> products;
    for (const int cell : x.cells()) {
      for (int part = 0; part < parts; ++part)
        products.push_back(
            {transposed(rows_of_part(z(cell), part, parts)), below(cell * parts + part), x(cell)});
    }
    BatchedBlas<Device, T>::gemm(device, 1, products, 0);
  }
};

/// y += its part of z (the y of the whole)
template <class T>
struct SpreadDown {
  static constexpr const char* name = "downward";
  static double flops(const CellsInOut<T>& y, const CellsIn<T>& z, const CellsIn<T>& /*above*/) {
    return multiply_add_flops<T> * y.entries() * z.columns();
  }

  template <class Device>
  static void run(Device& device, const CellsInOut<T>& y, const CellsIn<T>& z, const CellsIn<T>& above) {
    const int parts = z.rows() / y.rows();
    std::vector<BlockProduct<T>> products;
    for (const int cell : y.cells())
      products.push_back({rows_of_part(z(cell / parts), cell % parts, parts), above(cell / parts), y(cell)});
    BatchedBlas<Device, T>::gemm(device, 1, products, 1);
  }
};

/// The kernel between the sites of each pair of cells.
template <class T>
struct EvaluatePairs {
  static constexpr const char* name = "kernel";
  static double flops(const KernelFunction<T>& /*kernel*/, const CellsOut<T>& pairs,
                      const CellsIn<Site>& /*sites*/) {
    return flops_of_an_entry * pairs.entries();
  }

  template <class Device>
  static void run(Device& device, const KernelFunction<T>& kernel, const CellsOut<T>& pairs,
                  const CellsIn<Site>& sites) {
    std::vector<KernelBlock<T>> blocks;
    for (const int cell : pairs.cells()) {
      for (Index p = 0; const int other : pairs.partners(cell))
        blocks.push_back({sites(cell), sites(other), pairs(cell, p++)});
    }
    BatchedEntries<Device, T>::evaluate(device, kernel, blocks);
  }
};

/// y = Σ K(its sites, the partner's) (the partner's x), from the pairs' blocks if those were kept.
template <class T>
struct InteractCells {
  static constexpr const char* name = "interact";
  static double flops(const KernelFunction<T>& /*kernel*/, const CellsOut<T>& y, const CellsIn<T>& pairs,
                      const CellsIn<Site>& /*sites*/, const CellsIn<T>& /*x*/) {
    return static_cast<double>(pairs.layout.blocks_in(y.runs[0]) * pairs.layout.block_size()) *
           (multiply_add_flops<T> * y.columns() + (pairs.empty() ? flops_of_an_entry : 0));
  }

  template <class Device>
  static void run(Device& device, const KernelFunction<T>& kernel, const CellsOut<T>& y,
                  const CellsIn<T>& pairs, const CellsIn<Site>& sites, const CellsIn<T>& x) {
    std::vector<BlockCopy<T>> zeros;
    std::vector<BlockProduct<T>> products;
    std::vector<Interaction<T>> interactions;
    for (const int cell : y.cells()) {
      zeros.push_back({{}, y(cell)});
      for (Index p = 0; const int other : pairs.partners(cell)) {
        pairs.empty() ? interactions.push_back({sites(cell), sites(other), x(other), y(cell)})
                      : products.push_back({pairs(cell, p++), x(other), y(cell)});
      }
    }
    BatchedEntries<Device, T>::copy(device, zeros);
    BatchedBlas<Device, T>::gemm(device, 1, products, 1);
    BatchedEntries<Device, T>::interact(device, kernel, interactions);
  }
};

/// y = K(rows, columns) x, with no compression. The run of y, and that of the rows, is one block.
template <class T>
struct InteractExactly {
  static constexpr const char* name = "exact";
  static double flops(const KernelFunction<T>& /*kernel*/, const CellsOut<T>& y,
                      const CellsIn<Site>& /*rows*/, In<Site> /*columns*/, In<T> x) {
    return static_cast<double>(y.rows()) * x.rows() *
           (flops_of_an_entry + multiply_add_flops<T> * x.columns());
  }

  template <class Device>
  static void run(Device& device, const KernelFunction<T>& kernel, const CellsOut<T>& y,
                  const CellsIn<Site>& rows, In<Site> columns, In<T> x) {
    const Block<T> sums = y(y.runs[0]);
    // A GPU has a thread for each row, so a few rows fill it only if their sums are in parts.
    constexpr int rows_to_fill = 1 << 14;
    const int parts = std::is_same_v<Device, Gpu>
                          ? std::clamp(std::min(rows_to_fill / y.rows(), x.rows() / 256), 1, 16)
                          : 1;
    const TemporaryStack<T> later(device, y.rows(), x.columns(), parts - 1);
    std::vector<BlockCopy<T>> zeros;
    std::vector<Interaction<T>> interactions;
    for (int part = 0; part < parts; ++part) {
      const auto first = static_cast<int>(Index{x.rows()} * part / parts);
      const auto count = static_cast<int>(Index{x.rows()} * (part + 1) / parts) - first;
      zeros.push_back({{}, part == 0 ? sums : later[part - 1]});
      interactions.push_back({rows(0), sites_at(columns.data + first, count),
                              x.part(first, 0, count, x.columns()), zeros.back().to});
    }
    BatchedEntries<Device, T>::copy(device, zeros);
    BatchedEntries<Device, T>::interact(device, kernel, interactions);
    for (int part = 1; part < parts; ++part)
      Entrywise<Device, T>::add(device, 1, later[part - 1].read_only(), {}, 1, sums);
  }
};

}  // namespace tegula::detail
