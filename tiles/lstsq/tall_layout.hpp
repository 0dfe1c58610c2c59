#pragma once

#include "core/runtime/context.hpp"
#include "core/tuning/tall_tuning.hpp"
#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// How a tall matrix is cut into blocks of rows, and those into tiles. Each rank has whole blocks; or, if
/// those are fewer than the ranks, whole columns of tiles.
///
/// A lane takes some of one rank's blocks, one after the other, into a result of its own.
class TallLayout {
 public:
  TallLayout(std::shared_ptr<Context> context, Index rows, Index columns, bool is_on_device, Index tile);

  [[nodiscard]] const std::shared_ptr<Context>& context() const { return context_; }
  [[nodiscard]] const Partition& rows() const { return rows_; }
  [[nodiscard]] const Partition& columns() const { return columns_; }
  /// The rows of R.
  [[nodiscard]] Partition diagonal() const {
    return Partition::uniform(std::min(rows_.entries(), columns_.entries()), cuts_.width);
  }
  /// Those of so many right-hand sides, if each takes so many columns.
  [[nodiscard]] static Partition sides(Index count, Index columns_each = 1);

  /// Over all ranks, if one has so many tasks that can run at once. Block i is in lane i modulo that.
  [[nodiscard]] Index lanes(Index chains_in_lane) const;
  /// Of the tiles in block i, or lane i.
  [[nodiscard]] Distribution owner() const;

  /// Tiles in the blocks of rows, whose source is stored so that they are `seen` so.
  template <class T>
  [[nodiscard]] Tiles<T> in_blocks(const Partition& columns, Source source, Orientation seen = {}) const {
    return Tiles<T>::from(context_, stored_geometry(columns, seen), Structure::general, std::move(source))
        .seen(seen);
  }
  /// The same for tiles that a flow releases with their block.
  template <class T>
  [[nodiscard]] Tiles<T> passing(const Partition& columns, Orientation seen = {}) const {
    const auto entries = static_cast<double>(rows_.largest_size() * columns.entries());
    return in_blocks<T>(columns, {.window = entries * sizeof(T)}, seen);
  }
  /// Zeros, with the rows of R.
  template <class T>
  [[nodiscard]] Tiles<T> of_lane(Index lane, const Partition& columns, Structure structure) const {
    const Partition rows = diagonal();
    return Tiles<T>::zeros(
        context_,
        {rows, columns, Pattern::dense(rows.count(), columns.count(), stored_triangle(structure)),
         [lane, owner = owner()](TilePosition tile) {
           return owner({TileIndex{lane}, tile.column});
         }},
        structure);
  }

 private:
  [[nodiscard]] bool is_by_columns() const { return cuts_.blocks < context_->communicator().size(); }
  [[nodiscard]] Geometry stored_geometry(const Partition& columns, Orientation seen) const;

  std::shared_ptr<Context> context_;
  TallCuts cuts_;
  Partition rows_;
  Partition columns_;
};

}  // namespace tegula::detail
