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
class MixedFactorization {
 public:
  MixedFactorization(MixedFactorization&& other) noexcept;
  MixedFactorization& operator=(MixedFactorization&& other) noexcept;
  ~MixedFactorization();

  /// Overwrites b with op(A)⁻¹ b, and waits. If it throws, b is as it was. After a fallback, which alone can
  /// throw NotPositiveDefinite, Singular, or NumericalFailure for a matrix that is singular to working
  /// precision, later solves use the factor in double.
  Refinement solve(TileMatrix<T>& b, Op op = Op::none);
  [[nodiscard]] const TileMatrix<T>& matrix() const;
  /// The factor in double, or null if there was no fallback.
  [[nodiscard]] const Factorization<T>* fallback() const;

 private:
  friend struct detail::Internals;
  explicit MixedFactorization(std::unique_ptr<detail::MixedSolver<T>> solver);
  [[nodiscard]] detail::MixedSolver<T>& solver() const;

  std::unique_ptr<detail::MixedSolver<T>> solver_;
};

/// Cholesky and CG. It keeps a, which it reads at each step and never changes. Of a general matrix only the
/// lower triangle is read.
template <DoubleScalar T>
MixedFactorization<T> mixed_cholesky(TileMatrix<T>&& a);
/// The same by LU with pivoting and GMRES, for any square matrix. It waits for a's equilibration.
template <DoubleScalar T>
MixedFactorization<T> mixed_lu(TileMatrix<T>&& a);

}  // namespace tegula
