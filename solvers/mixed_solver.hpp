#pragma once

#include "tegula/solvers/mixed.hpp"
#include "tegula/solvers/refinement.hpp"

namespace tegula::detail {

/// Rough updates pay only where GPUs do them all.
Updates updates_for(const Context& context, const Partition& cuts);

/// What stands behind a MixedCholesky: it tries factors, from the fastest to the surest.
template <class T>
class MixedSolver {
 public:
  using Method = typename Refiner<T>::Method;

  explicit MixedSolver(TileMatrix<T>&& a, std::optional<Updates> updates = std::nullopt,
                       Method method = conjugate_gradients<T>);

  Refinement solve(TileMatrix<T>& b);
  [[nodiscard]] const TileMatrix<T>& matrix() const { return matrix_; }
  [[nodiscard]] const Cholesky<T>* fallback() const { return exact_ ? &*exact_ : nullptr; }

 private:
  void retry(Index bad_row);
  void give_up(Fallback cause);
  /// If it fails, it moves on to the next factor.
  bool solve_by_single(Refiner<T>& refiner);
  void solve_by_double(Refiner<T>& refiner);
  Refinement solve_as_cut(const Tiles<T>& b);

  Tiles<T> a_;
  TileMatrix<T> matrix_;
  Updates updates_;
  Method method_;
  Scaling<T> scaling_;
  std::optional<SingleFactor<T>> single_;
  Future<double> norm_;
  std::optional<Cholesky<T>> exact_;
  int retries_ = 0;
  double shift_ = 0;
  Fallback cause_ = Fallback::none;
};

}  // namespace tegula::detail
