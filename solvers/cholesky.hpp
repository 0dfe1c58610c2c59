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
  [[nodiscard]] Future<double> log_determinant() const;
  /// L, or U if A was hermitian_upper.
  [[nodiscard]] const TileMatrix<T>& factor() const { return factor_; }

 private:
  friend struct detail::Internals;
  explicit Cholesky(TileMatrix<T> factor) : factor_(std::move(factor)) {}

  TileMatrix<T> factor_;
};

/// Factors a Hermitian positive definite matrix in its own tiles, or, if it is a read-only view, in a copy.
/// Of a general matrix only the lower triangle is read.
template <Scalar T>
Cholesky<T> cholesky(TileMatrix<T>&& a);

}  // namespace tegula
