#pragma once

#include "codelets/precision/half_panel.hpp"
#include "solvers/dense/cholesky_steps.hpp"

namespace tegula::detail {

/// Updates that multiply a half-precision copy of the panel. The matrix is as stored, in single precision,
/// with a diagonal near 1.
template <class T>
class HalfArithmetic {
 public:
  using Factor = Half<T>;

  explicit HalfArithmetic(const Tiles<T>& a)
      : l_(a.template alike<Factor>({.window = a.largest_column() * sizeof(Factor)})) {}

  void solve_panel(Flow& flow, const Tiles<T>& a, TileIndex k) const {
    if (!a.below(k).empty()) flow.submit(invert_and_round<T>, a(k, k), l_(k, k));
    for (const TileIndex i : a.below(k)) flow.submit(divide_and_round<T>, l_(k, k), a(i, k), l_(i, k));
  }
  [[nodiscard]] const Tiles<Factor>& operands(const Tiles<T>& /*a*/) const { return l_; }
  void release(Flow& flow, TileIndex k) const {
    for (const TileIndex i : l_.column(k)) flow.release(l_(i, k));
  }

 private:
  Tiles<Factor> l_;
};

/// As factor_lower, but the columns from `half_from` on make their updates in half precision.
template <class T>
Future<Determinant> factor_lower_with_half(const Tiles<T>& a, TileIndex half_from, const ColumnFiller& fill) {
  const CholeskySteps<T> native{a};
  const CholeskySteps<T, HalfArithmetic<T>> half{a, HalfArithmetic<T>(a)};
  Elimination<T> elimination("cholesky", a, Passes::one, fill);
  elimination.advance_to(half_from, native);
  return elimination.complete(half, Demand::positive);
}

}  // namespace tegula::detail
