#include "tiles/ell/column_codes.hpp"

#include <bit>

#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

ColumnCoding coding_for(Index tiles, Index longest) {
  const auto shift =
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(std::max<Index>(longest, 1) - 1)));
  if (tiles << shift > Index{1} << 31U)
    throw InvalidInput("a block's columns do not fit in 32-bit indices; give it a power of two of rows");
  return {shift};
}

}  // namespace

ColumnTable table_for(const RowBlocks& blocks, Index columns, const Reach& reach, ColumnCoding coding) {
  const auto start_of = [&](Index tile) { return static_cast<int>(std::min(columns, tile * blocks.block)); };
  return {{start_of(reach.first_tile), start_of(reach.first_tile + reach.tiles)},
          static_cast<int>(blocks.block),
          coding};
}

ColumnCodes::ColumnCodes(const RowBlocks& blocks, Index columns, int rank, Reach own,
                         std::vector<Vertex> remote)
    : blocks_(blocks),
      columns_(columns),
      rank_(rank),
      reaches_(blocks.ranks),
      remote_columns_(std::move(remote)) {
  reaches_[rank] = own;
  std::ranges::sort(remote_columns_);
  remote_columns_.erase(std::unique(remote_columns_.begin(), remote_columns_.end()), remote_columns_.end());
  remote_columns_.shrink_to_fit();
  for (Index k = 0; k < std::ssize(remote_columns_); ++k) {
    const Index tile = remote_columns_[k] / blocks.block;
    Reach& reach = reaches_[blocks.owner(tile, columns)];
    if (reach.entries++ == 0) {
      reach.first_tile = tile;
      message_starts_.push_back(k);
    }
    reach.tiles = tile - reach.first_tile + 1;
  }
  local_ = coding_for(std::ranges::max(reaches_, {}, &Reach::tiles).tiles, blocks.block);
  remote_ = coding_for(std::ssize(message_starts_), std::ranges::max(reaches_, {}, &Reach::entries).entries);
  message_starts_.push_back(std::ssize(remote_columns_));
}

std::vector<int> ColumnCodes::halo() const {
  std::vector<int> words = remote_columns_;
  for (int message = 0; message + 1 < std::ssize(message_starts_); ++message) {
    for (int k = 0; k < message_starts_[message + 1] - message_starts_[message]; ++k)
      words.push_back(message << remote_.shift | k);
  }
  return words;
}

std::vector<int> ColumnCodes::wanted_from(int rank) const {
  const Reach& reach = reaches_[rank];
  const ColumnTable table = table_for(blocks_, columns_, reach, local_);
  std::vector<int> codes(reach.entries);
  const auto first = std::ranges::lower_bound(remote_columns_, table.local.first);
  std::transform(first, first + reach.entries, codes.begin(),
                 [&](int column) { return table.local_code(column); });
  return codes;
}

}  // namespace tegula::detail
