#pragma once

/// \file
/// The Cholesky factorization of a tile matrix.

#include "tegula/factorization.hpp"

namespace tegula {

/// The factor that cholesky() gives: A = L Lᴴ, or A = Uᴴ U for Structure::hermitian_upper. If a pivot is not
/// positive and finite, whatever waits for the factor or for a result from it throws NotPositiveDefinite.
template <Scalar T>
class TEGULA_EXPORT Cholesky : public Factorization<T> {
 public:
  /// Submits b = L⁻ᴴ b, or b = U⁻¹ b. This turns columns of standard normal numbers into samples with
  /// covariance A⁻¹.
  void solve_adjoint_factor(TileMatrix<T>& b) const;

 private:
  friend struct detail::Internals;
  Cholesky(const detail::Tiles<T>& factor, Future<detail::Determinant> determinant);
  Cholesky(TileMatrix<T> factor, Future<detail::Determinant> determinant);
};

/// Submits the Cholesky factorization of a Hermitian positive definite matrix, in the matrix's own tiles. A
/// read-only matrix is loaded into new tiles instead, each when it is first needed. Of a general matrix only
/// the lower triangle is read.
///
/// Throws InvalidInput if `a` is triangular or not square, and then leaves it as it was. A bad pivot is
/// thrown later, by a wait: see Cholesky.
template <Scalar T>
TEGULA_EXPORT Cholesky<T> cholesky(TileMatrix<T>&& a, Arithmetic arithmetic = Arithmetic::automatic);

/// Submits the Cholesky factorization of a Hermitian positive definite matrix in new tiles, so that `a` stays
/// as it is. Of a general matrix only the lower triangle is read. Throws InvalidInput if `a` is triangular or
/// not square.
template <Scalar T>
TEGULA_EXPORT Cholesky<T> cholesky(const TileMatrix<T>& a, Arithmetic arithmetic = Arithmetic::automatic);

/// Submits log det A of a Hermitian positive definite matrix by Cholesky, and keeps no factor. If `a` is
/// read-only, each column of tiles is freed once it is eliminated. Future::get() throws NotPositiveDefinite,
/// or NumericalFailure if A is singular to working precision.
template <Scalar T>
TEGULA_EXPORT Future<double> log_determinant(const TileMatrix<T>& a,
                                             Arithmetic arithmetic = Arithmetic::automatic);

}  // namespace tegula
