#pragma once

#include <vector>

#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// Submits c = alpha a b + beta c, for matrices whose cuts agree.
template <class T>
void submit_multiply(T alpha, const Tiles<T>& a, const Tiles<T>& b, T beta, const Tiles<T>& c);

template <class T>
class EllStorage;

/// The same for a sparse matrix, and sizes that agree.
template <class T>
void submit_multiply(T alpha, const EllStorage<T>& a, const Tiles<T>& x, T beta, const Tiles<T>& y);

/// Submits a column with the largest magnitude in each of its rows.
template <class T>
Tiles<T> largest_in_rows(const EllStorage<T>& a);

/// The tiles of a stored triangle beside its diagonal, in rounds within which no two share a row or a column
/// of the whole matrix. Tasks that add to the vectors of both can then run side by side.
template <class T>
std::vector<TilePosition> off_diagonal_in_rounds(const Tiles<T>& a) {
  std::vector<TilePosition> tiles;
  for (const TileIndex j : a.tile_columns()) {
    for (const TileIndex i : a.column(j)) {
      if (i != j) tiles.push_back({i, j});
    }
  }
  std::ranges::stable_sort(tiles, {}, [count = a.rows().count()](TilePosition tile) {
    return (number(tile.row) + number(tile.column)) % count;
  });
  return tiles;
}

}  // namespace tegula::detail
