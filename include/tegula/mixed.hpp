#pragma once

#include <memory>

#include "tegula/refinement.hpp"

namespace tegula {

namespace detail {
template <class T>
class MixedSolver;
}  // namespace detail

/// A matrix with a factor in low precision, from which answers are refined to a backward error of at most
/// 1e-14.
template <DoubleScalar T>
class TEGULA_EXPORT MixedFactorization {
 public:
  MixedFactorization(MixedFactorization&& other) noexcept;
  MixedFactorization& operator=(MixedFactorization&& other) noexcept;
  ~MixedFactorization();

  /// Waits, and overwrites b with op(A)⁻¹ b. Where refinement fails it factors A in double, for later solves
  /// too.
  ///
  /// Throws InvalidInput if b is not finite. The factor in double may throw NotPositiveDefinite or Singular,
  /// or NumericalFailure if A is singular to working precision or the answer misses the bound. b is then as
  /// it was.
  Refinement solve(TileMatrix<T>& b, Op op = Op::none);
  /// A, as it was given.
  [[nodiscard]] const TileMatrix<T>& matrix() const;
  /// The factor in double, or null if there was no fallback.
  [[nodiscard]] const Factorization<T>* fallback() const;

 private:
  friend struct detail::Internals;
  explicit MixedFactorization(std::unique_ptr<detail::MixedSolver<T>> solver);
  [[nodiscard]] detail::MixedSolver<T>& solver() const;

  std::unique_ptr<detail::MixedSolver<T>> solver_;
};

/// Submits a Cholesky factorization, whose answers CG refines. With updates in half precision it waits for
/// the first tile. It keeps a, which it reads at each step and never changes, and takes it as `cholesky`
/// does.
template <DoubleScalar T>
TEGULA_EXPORT MixedFactorization<T> mixed_cholesky(TileMatrix<T>&& a);
/// The same by LU with pivoting and GMRES, for any square matrix. It waits for a's equilibration.
template <DoubleScalar T>
TEGULA_EXPORT MixedFactorization<T> mixed_lu(TileMatrix<T>&& a);

}  // namespace tegula
