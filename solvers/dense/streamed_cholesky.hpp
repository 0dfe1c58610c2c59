#pragma once

#include "tegula/tile_matrix.hpp"

namespace tegula::detail {

/// What a Cholesky factorization leaves if it keeps no factor.
struct Streamed {
  double log_determinant = 0;
  /// An estimate of ‖S⁻¹‖₂, for A scaled to the unit diagonal S.
  double inverse_norm = 0;
  Arithmetic arithmetic = Arithmetic::native;
};

/// Submits one of a. If a is read-only, each column of tiles is freed once it is eliminated.
template <class T>
Future<Streamed> stream_cholesky(const TileMatrix<T>& a, Arithmetic arithmetic);

}  // namespace tegula::detail
