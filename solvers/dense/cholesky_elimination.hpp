#pragma once

#include <functional>
#include <optional>

#include "tegula/factorization.hpp"
#include "tegula/tile_matrix.hpp"
#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// The tiles of a that its factor replaces, with the factor's structure. Throws unless a can be Hermitian.
template <class T>
Tiles<T> triangle_of(const TileMatrix<T>& a);

/// Submits the tasks that fill a column of tiles.
using ColumnFiller = std::function<void(Flow& flow, TileIndex column)>;

/// Submits a = l, where a = l lᴴ, and gives det a. The pattern must be closed under fill. If there is a
/// `fill`, it is called for each column just before its first use, so that the first steps need not wait
/// until all are submitted.
///
/// In single precision, the columns from `half_from` on may be eliminated by half-precision products. a must
/// then be as stored, with a diagonal near 1.
template <class T>
Future<Determinant> factor_lower(const Tiles<T>& a, std::optional<TileIndex> half_from = std::nullopt,
                                 const ColumnFiller& fill = nullptr);

/// What a Cholesky factorization leaves if it keeps no factor.
struct Streamed {
  double log_determinant = 0;
  /// An estimate of ‖S⁻¹‖₂, for A scaled to the unit diagonal S.
  double inverse_norm = 0;
};

/// Submits one of a. If a is read-only, each column of tiles is freed once it is eliminated.
template <class T>
Future<Streamed> stream_cholesky(const TileMatrix<T>& a);

/// What factor_lower does, for a = l d lᵀ or a = l d lᴴ, whichever `symmetry` makes of l, with d in place of
/// l's unit diagonal.
template <class T>
Future<Determinant> factor_lower_indefinite(const Tiles<T>& a, Orientation symmetry);

}  // namespace tegula::detail
