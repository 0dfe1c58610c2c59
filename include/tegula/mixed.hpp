#pragma once

/// \file
/// Factors in low precision whose answers have the accuracy of double.

#include <memory>

#include "tegula/refinement.hpp"

namespace tegula {

namespace detail {
template <class T>
class MixedSolver;
}  // namespace detail

/// A matrix with a factor in low precision, as mixed_cholesky() and mixed_lu() give it. Its answers are
/// refined against the matrix to a backward error of at most 1e-14.
template <DoubleScalar T>
class TEGULA_EXPORT MixedFactorization {
 public:
  /// Moves from `other`, which can then only be destroyed or assigned to.
  MixedFactorization(MixedFactorization&& other) noexcept;
  /// Replaces this object by moving from `other`.
  MixedFactorization& operator=(MixedFactorization&& other) noexcept;
  ~MixedFactorization();

  /// Overwrites `b` with op(A)⁻¹ b, and waits. If refinement fails, it factors A in double, and later solves
  /// use that factor too. If the weights that scale A's columns are uneven, it takes x and b to host memory
  /// and refines row by row.
  ///
  /// Throws InvalidInput if `b` is not finite. The factor in double may throw NotPositiveDefinite or
  /// Singular. Throws NumericalFailure if A is singular to working precision, or if the answer overflows or
  /// misses the bound even in double. `b` is then as it was.
  Refinement solve(TileMatrix<T>& b, Op op = Op::none);
  /// The matrix A, as it was given.
  [[nodiscard]] const TileMatrix<T>& matrix() const;
  /// The factor in double, or null if no solve has needed one.
  [[nodiscard]] const Factorization<T>* fallback() const;

 private:
  friend struct detail::Internals;
  explicit MixedFactorization(std::unique_ptr<detail::MixedSolver<T>> solver);
  [[nodiscard]] detail::MixedSolver<T>& solver() const;

  std::unique_ptr<detail::MixedSolver<T>> solver_;
};

/// Submits a Cholesky factorization in low precision, whose answers CG refines. The factor is in FP32, and
/// GPUs make the updates in FP16. With those, the call waits for the first tile.
///
/// The result keeps `a`, reads it at each step, and never changes it. `a` must be Hermitian positive
/// definite. Of a general matrix only the lower triangle is read.
template <DoubleScalar T>
TEGULA_EXPORT MixedFactorization<T> mixed_cholesky(TileMatrix<T>&& a);

/// Submits an LU factorization with pivoting in low precision, whose answers GMRES refines. It takes any
/// square matrix, and waits for its equilibration. The result keeps `a`, reads it at each step, and never
/// changes it.
template <DoubleScalar T>
TEGULA_EXPORT MixedFactorization<T> mixed_lu(TileMatrix<T>&& a);

}  // namespace tegula
