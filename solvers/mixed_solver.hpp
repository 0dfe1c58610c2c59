#pragma once

#include <array>

#include "tegula/solvers/mixed.hpp"
#include "tegula/solvers/refinement.hpp"

namespace tegula::detail {

/// Rough updates pay only where GPUs do them all.
Updates updates_for(const Context& context, const Partition& cuts);

/// What stands behind a MixedFactorization: it tries factors, from the fastest to the surest.
template <class T>
class MixedSolver {
 public:
  MixedSolver(TileMatrix<T>&& a, Definite definite, std::optional<Updates> updates = std::nullopt);

  Refinement solve(TileMatrix<T>& b, Op op = Op::none);
  [[nodiscard]] const TileMatrix<T>& matrix() const { return matrix_; }
  [[nodiscard]] const Factorization<T>* fallback() const { return exact_ ? &*exact_ : nullptr; }

 private:
  void retry(Index bad_row);
  void give_up(Fallback cause);
  Future<double>& norm_of(Op op);
  /// If it fails, it moves on to the next factor.
  bool solve_by_single(Refiner<T>& refiner, Op op);
  void solve_by_double(Refiner<T>& refiner, Op op);
  Refinement solve_as_cut(const Tiles<T>& b, Op op);

  Definite definite_;
  Tiles<T> a_;
  TileMatrix<T> matrix_;
  Updates updates_;
  Scaling<T> scaling_;
  std::optional<SingleFactor<T>> single_;
  /// ‖A‖∞ and ‖Aᵀ‖∞, once they are needed.
  std::array<std::optional<Future<double>>, 2> norms_;
  std::optional<Factorization<T>> exact_;
  int retries_ = 0;
  double shift_ = 0;
  Fallback cause_ = Fallback::none;
};

}  // namespace tegula::detail
