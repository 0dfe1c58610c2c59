#pragma once

#include "tegula/factorization.hpp"

namespace tegula {

/// A = L Lᴴ, or A = Uᴴ U if A was hermitian_upper. A bad pivot is thrown as NotPositiveDefinite by whatever
/// waits for the factor or for something computed from it.
template <Scalar T>
class TEGULA_EXPORT Cholesky : public Factorization<T> {
 public:
  /// Submits b = L⁻ᴴ b, or b = U⁻¹ b. Standard normal entries become samples with covariance A⁻¹.
  void solve_adjoint_factor(TileMatrix<T>& b) const;

 private:
  friend struct detail::Internals;
  Cholesky(const detail::Tiles<T>& factor, Future<detail::Determinant> determinant);
  Cholesky(TileMatrix<T> factor, Future<detail::Determinant> determinant);
};

/// Submits the factorization of a Hermitian positive definite matrix, in its own tiles or, if it is
/// read-only, in new ones. Of a general matrix only the lower triangle is read. Throws InvalidInput if a is
/// triangular or not square, and then leaves it as it was.
template <Scalar T>
TEGULA_EXPORT Cholesky<T> cholesky(TileMatrix<T>&& a, Arithmetic arithmetic = Arithmetic::automatic);
/// The same, always in new tiles.
template <Scalar T>
TEGULA_EXPORT Cholesky<T> cholesky(const TileMatrix<T>& a, Arithmetic arithmetic = Arithmetic::automatic);

/// Submits log det A, for a matrix that `cholesky` would take, and keeps no factor. If a is read-only, each
/// column of tiles is freed once it is eliminated. The result throws NotPositiveDefinite, or NumericalFailure
/// if A is singular to working precision.
template <Scalar T>
TEGULA_EXPORT Future<double> log_determinant(const TileMatrix<T>& a,
                                             Arithmetic arithmetic = Arithmetic::automatic);

}  // namespace tegula
