#pragma once

#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// Submits the copy of a dense matrix into one that is cut, or ordered, in another way. Unless one is a
/// view whose array can serve, the entries pass through the host memory of every rank, which suits right-hand
/// sides.
void copy_across_cuts(Storage& from, Storage& to);

/// Dense tiles with these cuts, distributed as those of `like` are, or by `owner`.
template <class T>
Tiles<T> zeros_cut_as(const Tiles<T>& like, const Partition& rows, const Partition& columns,
                      const Distribution& owner = nullptr) {
  const auto [stored_rows, stored_columns] = like.orientation()(&rows, &columns);
  return Tiles<T>::zeros(like.context(), {*stored_rows, *stored_columns,
                                          Pattern::dense(stored_rows->count(), stored_columns->count()),
                                          owner ? owner : like.storage().geometry().owner})
      .seen(like.orientation());
}

template <class T>
bool has_cuts(const Tiles<T>& a, const Partition& rows, const Partition& columns) {
  return a.rows() == rows && a.columns() == columns;
}

/// Submits that copy, and gives `other`.
template <class T>
Tiles<T> copied_into(const Tiles<T>& a, Tiles<T> other) {
  copy_across_cuts(a.storage(), other.storage());
  return other;
}

/// A general matrix with these cuts: itself if it has them, and otherwise a copy.
template <class T>
Tiles<T> recut(const Tiles<T>& a, const Partition& rows, const Partition& columns) {
  return has_cuts(a, rows, columns) ? a : copied_into(a, zeros_cut_as(a, rows, columns));
}

/// The same with the cuts of `like`, and, if it is a copy, distributed as that is.
template <class T>
Tiles<T> recut(const Tiles<T>& a, const Tiles<T>& like) {
  return has_cuts(a, like.rows(), like.columns()) ? a : copied_into(a, like.alike());
}

/// Runs `work`, which submits tasks that overwrite its argument, on `other`: a itself, or a copy that it then
/// takes back.
template <class T>
void update_through(const Tiles<T>& a, const Tiles<T>& other, const auto& work) {
  work(other);
  if (!other.is_same(a)) copy_across_cuts(other.storage(), a.storage());
}

/// The same on a general matrix as if it had these cuts.
template <class T>
void update_as_cut(const Tiles<T>& a, const Partition& rows, const Partition& columns, const auto& work) {
  update_through(a, recut(a, rows, columns), work);
}

/// The same on right-hand sides as if they had these rows. A copy is distributed beside any runs of the
/// matrix.
template <class T>
void update_beside(const Tiles<T>& square, const Partition& rows, const Tiles<T>& b, const auto& work) {
  const Geometry& geometry = square.storage().geometry();
  if (!geometry.in_runs || b.rows() == rows) return update_as_cut(b, rows, b.columns(), work);
  const auto owner = [of_square = geometry.owner, seen = b.orientation()](TilePosition tile) {
    const TileIndex row = seen(tile.row, tile.column).first;
    return of_square({row, row});
  };
  update_through(b, copied_into(b, zeros_cut_as(b, rows, b.columns(), owner)), work);
}

}  // namespace tegula::detail
