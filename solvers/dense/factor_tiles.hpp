#pragma once

// The tiles that a factorization overwrites.

#include "solvers/operations/arguments.hpp"
#include "solvers/operations/weight_tiles.hpp"

namespace tegula::detail {

/// The tiles of a that a Cholesky or LDL factor replaces, with the factor's structure. Throws unless a can be
/// Hermitian.
template <class T>
Tiles<T> triangle_of(const TileMatrix<T>& a);

/// A read-only matrix is loaded straight into the new tiles, each when it is first needed. See Source for the
/// window.
template <class T>
Tiles<T> writable_copy(const Tiles<T>& a, std::optional<double> window = std::nullopt);

template <class T>
auto factor_a_copy(const Tiles<T>& a, const auto& factored) {
  const Tiles<T> copy = writable_copy(a);
  auto factor = factored(copy);
  a.storage().outlast(copy.storage().lineage());
  return factor;
}

/// In `tiles`, which are a's, unless those are read-only. If this throws, a stays.
template <class T>
auto factor_in_place(TileMatrix<T>&& a, const Tiles<T>& tiles, const auto& factored) {
  auto factor = factored(tiles.storage().read_only() ? writable_copy(tiles) : tiles);
  const TileMatrix<T> consumed = std::move(a);
  return factor;
}

/// The tiles of both triangles of a's LU, for a of any structure.
template <class T>
Geometry lu_geometry(const Tiles<T>& a, Pivoting pivoting);

/// Submits the copy of a into those tiles: as it is, or scaled, and then in any precision.
template <class To, class T>
Tiles<To> copy_for_lu(const Tiles<T>& a, Pivoting pivoting,
                      const std::type_identity_t<WeightTiles<T>>* scaling);

}  // namespace tegula::detail
