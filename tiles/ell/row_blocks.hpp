#pragma once

#include <memory>

#include "tiles/ell/ell_block.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula::detail {

/// How a sparse matrix's rows, and the vectors on both its sides, are cut: into few long blocks, of which
/// each rank has a run.
struct RowBlocks {
  Index block = 1;
  int ranks = 1;

  /// For a matrix with this many entries, whose longer side has this length. `tile` overrides the choice.
  static RowBlocks chosen(const Context& context, Index length, Index entries, Index tile);

  [[nodiscard]] Index count(Index length) const { return divided_up(length, block); }
  [[nodiscard]] int owner(Index k, Index length) const {
    return static_cast<int>(k * ranks / std::max<Index>(count(length), 1));
  }

  [[nodiscard]] std::function<int(Index)> owners(Index length) const {
    return [blocks = *this, length](Index k) { return blocks.owner(k, length); };
  }
  /// The entries of x that a rank has.
  [[nodiscard]] ColumnRange columns_of(int rank, Index columns) const;

  /// The vectors in a tile, of so many.
  [[nodiscard]] Index tile_columns(Index columns) const;
  [[nodiscard]] Geometry vectors(Index length, Index columns) const;

  /// x itself if it is cut so, and otherwise a copy.
  template <class T>
  [[nodiscard]] Tiles<T> cut(const Tiles<T>& x) const {
    const Index length = x.rows().entries();
    const Index columns = x.columns().entries();
    if (has_cuts(x, Partition::uniform(length, block), Partition::uniform(columns, tile_columns(columns))))
      return x;
    return copied_into(x, Tiles<T>::zeros(x.context(), vectors(length, columns)));
  }

  /// Runs `work`, which submits tasks that overwrite its argument, on x as if it were cut so.
  template <class T>
  void update(const Tiles<T>& x, const auto& work) const {
    update_through(x, cut(x), work);
  }
};

}  // namespace tegula::detail
