#pragma once

#include "solvers/hierarchical/kernel_source.hpp"
#include "solvers/hierarchical/tree_building.hpp"

namespace tegula::detail {

/// A kernel matrix in the order of its cluster tree, whose subtrees are distributed over the ranks.
template <class T>
class Clustered {
 public:
  Clustered(const KernelSource<T>& source, int leaf);
  /// Another kernel at the same points.
  [[nodiscard]] Clustered with(KernelFunction<T> kernel) const {
    Clustered other = *this;
    other.kernel_ = std::move(kernel);
    return other;
  }

  [[nodiscard]] const std::shared_ptr<Context>& context() const { return context_; }
  [[nodiscard]] const KernelFunction<T>& kernel() const { return kernel_; }
  [[nodiscard]] const std::shared_ptr<const ClusterTree>& tree() const { return built_.tree; }
  [[nodiscard]] const std::vector<Index>& outliers() const { return built_.outliers; }
  [[nodiscard]] Index order() const { return rows_.entries(); }
  /// Whether products with all entries are to take the place of compressed ones in a check.
  [[nodiscard]] bool has_cheap_rows() const;
  [[nodiscard]] Runs runs(int level) const;
  [[nodiscard]] Runs leaves() const { return runs(tree()->depth()); }
  /// Throws OutOfResources unless each worker can have a task with this much in temporaries for each cell.
  void require_workspace(int level, double entries) const;

  /// Zeros, with a row of tiles for each run of leaves.
  [[nodiscard]] Tiles<T> vectors(Index columns) const;
  /// A copy of x that is cut so. Throws InvalidInput unless x is dense and has the matrix's rows.
  [[nodiscard]] Tiles<T> in_order(const Tiles<T>& x, const char* name) const;
  /// The same for columns that every rank holds whole. It waits.
  [[nodiscard]] Tiles<T> in_order(const std::vector<T>& columns) const;

  /// Submits the copy of a column of x's tiles to blocks of one size for each leaf, or back.
  void pad(Flow& flow, const Tiles<T>& x, TileIndex j, const CellArrays<T>& padded) const;
  void unpad(Flow& flow, const CellArrays<T>& padded, const Tiles<T>& y, TileIndex j) const;

 private:
  std::shared_ptr<Context> context_;
  KernelFunction<T> kernel_;
  int most_runs_;
  BuiltTree built_;
  Partition rows_;
};

}  // namespace tegula::detail
