#pragma once

#include "codelets/dense/dense.hpp"
#include "core/tasks/pending.hpp"
#include "solvers/dense/elimination.hpp"
#include "solvers/dense/integer_updates.hpp"

namespace tegula::detail {

/// Updates that multiply the factor's own tiles.
template <class T>
struct NativeArithmetic {
  using Factor = T;

  static void solve_panel(Flow& flow, const Tiles<T>& a, TileIndex k) {
    for (const TileIndex i : a.below(k))
      flow.submit(trsm<T>, Side::right, Triangle::upper, a(k, k).adjoint(), a(i, k));
  }
  static const Tiles<T>& operands(const Tiles<T>& a) { return a; }
  static void release(Flow& /*flow*/, TileIndex /*k*/) {}
};

/// a = l, where a = l lᴴ. The arithmetic finishes each panel, and keeps it in the form that its updates read.
template <class T, class Products = NativeArithmetic<T>>
struct CholeskySteps {
  const Tiles<T>& a;
  Products arithmetic = {};

  void factor_diagonal(Flow& flow, TileIndex k, const TileRef<double>& pivots) const {
    flow.submit(potrf<T>, a(k, k), pivots);
  }

  void solve_panel(Flow& flow, TileIndex k) const { arithmetic.solve_panel(flow, a, k); }

  void update(Flow& flow, TileIndex k, TileIndex j, std::span<const TileIndex> rows) const {
    using Factor = typename Products::Factor;
    const Tiles<Factor>& l = arithmetic.operands(a);
    flow.submit(herk<T, Factor>, Real<T>{-1}, l(j, k), Real<T>{1}, a(j, j));
    for (const TileIndex i : rows)
      flow.submit(gemm<T, Factor>, T{-1}, l(i, k), l(j, k).adjoint(), T{1}, a(i, j));
  }

  void finish(Flow& flow, TileIndex k) const { arithmetic.release(flow, k); }
};

/// The same steps, with integer updates where those are taken.
template <class T>
class ChosenSteps : public CholeskySteps<T> {
 public:
  ChosenSteps(const Tiles<T>& matrix, Arithmetic wanted) : CholeskySteps<T>{matrix} {
    if constexpr (DoubleScalar<T>) integers_ = integer_updates(matrix, wanted);
  }

  void update(Flow& flow, TileIndex k, TileIndex j, std::span<const TileIndex> rows) const {
    integers_ ? integers_->prepare(flow, k, j, rows) : CholeskySteps<T>::update(flow, k, j, rows);
  }
  void finish(Flow& flow, TileIndex k) const {
    if (integers_) integers_->submit_due(flow, k);
  }

  /// With the arithmetic that was taken.
  [[nodiscard]] Future<Determinant> marked(const Future<Determinant>& determinant) const {
    if (!integers_) return determinant;
    return mapped(determinant, [](Determinant found) {
      found.arithmetic = Arithmetic::integer;
      return found;
    });
  }

 private:
  std::unique_ptr<DeferredUpdates> integers_;
};

/// Submits all those steps, and gives det a.
template <class T>
Future<Determinant> factor_lower(const Tiles<T>& a, const ColumnFiller& fill = nullptr,
                                 Arithmetic arithmetic = Arithmetic::native) {
  const ChosenSteps<T> steps(a, arithmetic);
  return steps.marked(
      Elimination<T>("cholesky", a, Passes::as_needed, fill).complete(steps, Demand::positive));
}

}  // namespace tegula::detail
