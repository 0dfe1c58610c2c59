#include "tiles/ell/row_blocks.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/runtime/context.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

// These keep a tile within 32-bit indices, and a message under 2 GiB.
constexpr Index most_block_rows = Index{1} << 24U;
constexpr Index most_entries_on_one_rank = Index{1} << 28U;
constexpr Index most_entries_on_several = Index{1} << 26U;
// A block may read all its rank's tiles of x, so submitting a product can take the square of their number.
constexpr Index most_blocks_on_a_rank = 1024;

// A task has a block's entries in several lists, or its rows in several vectors.
constexpr double task_bytes_per_entry = 128;

}  // namespace

RowBlocks RowBlocks::chosen(const Context& context, Index length, Index entries, Index tile) {
  const int ranks = context.communicator().size();
  if (tile < 0 || std::min(tile, length) > most_block_rows)
    throw InvalidInput(fmt::format("a block must have from 1 to {} rows, not {}", most_block_rows, tile));
  if (tile > 0)
    return {std::max(std::clamp<Index>(length, 1, tile), divided_up(length, ranks * most_blocks_on_a_rank)),
            ranks};

  const Index most_entries = ranks > 1 ? most_entries_on_several : most_entries_on_one_rank;
  const auto within_caps = static_cast<Index>(std::ceil(static_cast<double>(entries + 4 * length) *
                                                        task_bytes_per_entry / context.common().task_bytes));
  Index count = std::max({context.tuning().row_blocks(length, entries), divided_up(length, most_block_rows),
                          divided_up(entries, most_entries),
                          std::min(within_caps, Index{ranks} * most_blocks_on_a_rank)});
  if (count > ranks) count = divided_up(count, ranks) * ranks;
  return {divided_up(std::max<Index>(length, 1), count * slice_rows) * slice_rows, ranks};
}

ColumnRange RowBlocks::columns_of(int rank, Index columns) const {
  const auto first_of = [&](Index one) {
    return static_cast<int>(std::min(columns, divided_up(one * count(columns), ranks) * block));
  };
  return {first_of(rank), first_of(rank + 1)};
}

// A product takes four at once. Many short vectors would have too many tiles that way.
Index RowBlocks::tile_columns(Index columns) const {
  constexpr Index entries_worth_a_task = 1 << 14;
  constexpr Index few_tiles = 16;
  return std::max<Index>(4, std::min(entries_worth_a_task / block, columns / few_tiles));
}

Geometry RowBlocks::vectors(Index length, Index columns) const {
  return {Partition::uniform(length, block), Partition::uniform(columns, tile_columns(columns)),
          Pattern::dense(count(length), divided_up(columns, tile_columns(columns))),
          [blocks = *this, length](TilePosition tile) { return blocks.owner(number(tile.row), length); }};
}

}  // namespace tegula::detail
