#pragma once

#include "codelets/precision/half_panel.hpp"
#include "solvers/dense/cholesky_steps.hpp"

namespace tegula::detail {

/// For copies of a few panels at a time.
template <class T>
Tiles<Half<T>> halves_for(const Tiles<T>& a) {
  return a.template alike<Half<T>>({.window = a.largest_column() * sizeof(Half<T>)});
}

/// Updates that multiply a half-precision copy of the panel. The matrix is as stored, in single precision,
/// with a diagonal near 1.
template <class T>
class HalfArithmetic {
 public:
  using Factor = Half<T>;

  explicit HalfArithmetic(const Tiles<T>& a) : l_(halves_for(a)) {}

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

/// Steps whose panels are in single precision, and whose updates multiply their two halves. Three such
/// products take a quarter of the time of one in single precision.
template <class T>
struct SplitSteps : CholeskySteps<T> {
  using CholeskySteps<T>::a;
  Tiles<Half<T>> high = halves_for(a);
  Tiles<Half<T>> low = halves_for(a);

  void solve_panel(Flow& flow, TileIndex k) const {
    CholeskySteps<T>::solve_panel(flow, k);
    for (const TileIndex i : a.below(k)) flow.submit(Split<T>{}, a(i, k), high(i, k), low(i, k));
  }
  void update(Flow& flow, TileIndex k, TileIndex j, std::span<const TileIndex> rows) const {
    const auto update_tile = [&](TileIndex i) {
      flow.submit(SplitUpdate<T>{}, high(i, k), low(i, k), high(j, k), low(j, k), a(i, j));
    };
    update_tile(j);
    std::ranges::for_each(rows, update_tile);
  }
  void finish(Flow& flow, TileIndex k) const {
    for (const TileIndex i : a.below(k)) {
      flow.release(high(i, k));
      flow.release(low(i, k));
    }
  }
};

/// As factor_lower, with updates in half precision. Those of the columns before `half_from` are split.
template <class T>
Future<Determinant> factor_lower_with_half(const Tiles<T>& a, TileIndex half_from, const ColumnFiller& fill) {
  const std::optional split = half_from > TileIndex{} ? std::optional(SplitSteps<T>{{a}}) : std::nullopt;
  const CholeskySteps<T, HalfArithmetic<T>> half{a, HalfArithmetic<T>(a)};
  Elimination<T> elimination("cholesky", a, Passes::one, fill);
  if (split) elimination.advance_to(half_from, *split);
  return elimination.complete(half, Demand::positive);
}

}  // namespace tegula::detail
