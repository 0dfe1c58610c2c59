#pragma once

#include "codelets/fronts/pivot_blocks.hpp"
#include "tegula/factorization.hpp"
#include "tiles/fronts/front_tree.hpp"

namespace tegula::detail {

/// A row of the blocks that PivotColumn describes.
template <class T>
using PivotRow = std::array<T, PivotColumn::count>;

/// D, as every rank has it.
template <class T>
struct FoundPivots {
  /// Throws NumericalFailure if a pivot is zero or not finite.
  FoundPivots(std::vector<PivotRow<T>> all, const FrontTree& tree, Pivoting pivoting);

  /// In the user's numbering.
  std::vector<PivotRow<T>> rows;
  Determinant determinant;
  /// Its positive eigenvalues, if it is Hermitian.
  Index positive = 0;
  /// The rows whose pivots were.
  Order replaced;
};

}  // namespace tegula::detail
