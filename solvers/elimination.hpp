#pragma once

#include <functional>
#include <optional>

#include "tegula/core/future.hpp"
#include "tegula/tiles/tile_matrix.hpp"
#include "tegula/tiles/tiles.hpp"

namespace tegula::detail {

/// The tiles of a that its factor replaces, with the factor's structure. Throws unless a can be Hermitian.
template <class T>
Tiles<T> triangle_of(const TileMatrix<T>& a);

/// The same tiles as those of a Hermitian matrix, seen as its lower triangle.
template <class T>
Tiles<T> hermitian_of(const TileMatrix<T>& a) {
  return triangle_of(a).lower().as(Structure::hermitian_lower);
}

/// Submits the tasks that fill a column of tiles.
using ColumnFiller = std::function<void(Flow& flow, TileIndex column)>;

/// Submits a = l, where a = l lᴴ, and gives log det a. The pattern must be closed under fill. If there is a
/// `fill`, it is called for each column just before its first use, so that the first steps need not wait
/// until all are submitted.
///
/// In single precision, the columns from `rough_from` on may be eliminated by rough products. a must then be
/// as stored, with a diagonal near 1.
template <class T>
Future<double> factor_lower(const Tiles<T>& a, std::optional<TileIndex> rough_from = std::nullopt,
                            const ColumnFiller& fill = nullptr);

}  // namespace tegula::detail
