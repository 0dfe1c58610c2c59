#pragma once

// What the host reads from D. Its tiles have the rows in the order of a plan's `pivot_rows`.

#include "codelets/fronts/pivot_blocks.hpp"
#include "tegula/factorization.hpp"
#include "tiles/fronts/fronts.hpp"

namespace tegula::detail {

template <class T>
struct FoundPivots {
  struct Replaced {
    Index row = 0;
    T found{};
    T change{};
  };

  /// Collective, once the tiles have been written. Throws NumericalFailure if a pivot is zero or not finite.
  FoundPivots(const Tiles<T>& d, const FrontPlan& plan, Pivoting pivoting);

  Determinant determinant;
  /// Its positive eigenvalues, if it is Hermitian.
  Index positive = 0;
  /// By the user's rows.
  std::vector<Replaced> replaced;
};

/// A row of the blocks that PivotColumn describes.
template <class T>
using PivotRow = std::array<T, PivotColumn::count>;

/// Likewise collective. They are in the user's numbering.
template <class T>
std::vector<PivotRow<T>> pivot_rows_in(const Tiles<T>& d, const FrontPlan& plan);

}  // namespace tegula::detail
