#pragma once

#include "tegula/factorization.hpp"

namespace tegula {

/// A = L Lᴴ, or A = Uᴴ U if A was hermitian_upper. A bad pivot is thrown as NotPositiveDefinite by whatever
/// waits for the factor or for something computed from it.
template <Scalar T>
class Cholesky : public Factorization<T> {
 public:
  /// Overwrites b with L⁻ᴴ b, or U⁻¹ b. Standard normal entries become samples with covariance A⁻¹.
  void solve_adjoint_factor(TileMatrix<T>& b) const;

 private:
  friend struct detail::Internals;
  Cholesky(const detail::Tiles<T>& factor, Future<detail::Determinant> determinant);
};

/// Factors a Hermitian positive definite matrix in its own tiles, or, if it is read-only, in new ones.
/// Of a general matrix only the lower triangle is read.
template <Scalar T>
Cholesky<T> cholesky(TileMatrix<T>&& a);
/// The same, always in new tiles.
template <Scalar T>
Cholesky<T> cholesky(const TileMatrix<T>& a);

/// log det A without keeping a factor. If A is read-only, each column of tiles is freed once it is
/// eliminated. The result throws NumericalFailure if A is singular to working precision.
template <Scalar T>
Future<double> log_determinant(const TileMatrix<T>& a);

}  // namespace tegula
