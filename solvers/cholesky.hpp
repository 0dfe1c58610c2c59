#pragma once

#include <utility>

#include "tegula/core/future.hpp"
#include "tegula/tiles/tile_matrix.hpp"

namespace tegula {

/// A = L Lᴴ, or A = Uᴴ U. A bad pivot is thrown as NotPositiveDefinite by whatever waits for the factor or
/// for something computed from it.
template <Scalar T>
class Cholesky {
 public:
  /// Overwrites b, which has a column for each right-hand side, with A⁻¹ b.
  void solve(TileMatrix<T>& b) const;
  /// Overwrites b with L⁻ᴴ b, or U⁻¹ b. Standard normal entries become samples with covariance A⁻¹.
  void solve_adjoint_factor(TileMatrix<T>& b) const;
  [[nodiscard]] Future<double> log_determinant() const { return log_determinant_; }
  /// L, or U if A was hermitian_upper. If A was reordered, it is triangular only in that order.
  [[nodiscard]] const TileMatrix<T>& factor() const { return factor_; }

 private:
  friend struct detail::Internals;
  Cholesky(TileMatrix<T> factor, Future<double> log_determinant)
      : factor_(std::move(factor)), log_determinant_(std::move(log_determinant)) {}

  TileMatrix<T> factor_;
  Future<double> log_determinant_;
};

/// Factors a Hermitian positive definite matrix in its own tiles, or, if it is read-only, in new ones.
/// Of a general matrix only the lower triangle is read.
template <Scalar T>
Cholesky<T> cholesky(TileMatrix<T>&& a);
/// The same, always in new tiles.
template <Scalar T>
Cholesky<T> cholesky(const TileMatrix<T>& a);

/// log det A without keeping a factor. If A is read-only, each column of tiles is freed once it is
/// eliminated.
template <Scalar T>
Future<double> log_determinant(const TileMatrix<T>& a);

}  // namespace tegula
