#include "tegula/tiles/column_codes.hpp"

#include <bit>

#include "tegula/core/error.hpp"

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

std::pair<Index, Index> ColumnCodes::columns_of_rank(const RowBlocks& blocks, Index columns) const {
  const auto first_of = [&](Index rank) {
    return std::min(columns, divided_up(rank * blocks.count(columns), blocks.ranks) * block_);
  };
  return {first_of(rank_), first_of(rank_ + 1)};
}

void ColumnCodes::plan_messages(const RowBlocks& blocks, Index columns) {
  std::ranges::sort(halo_);
  halo_.erase(std::unique(halo_.begin(), halo_.end()), halo_.end());
  halo_.shrink_to_fit();
  for (Index k = 0; k < std::ssize(halo_); ++k) {
    const Index tile = halo_[k] / block_;
    Reach& reach = reaches_[blocks.owner(tile, columns)];
    if (reach.entries++ == 0) {
      reach.first_tile = tile;
      message_starts_.push_back(k);
    }
    reach.tiles = tile - reach.first_tile + 1;
  }
  local_ = coding_for(std::ranges::max(reaches_, {}, &Reach::tiles).tiles, block_);
  remote_ = coding_for(std::ssize(message_starts_), std::ranges::max(reaches_, {}, &Reach::entries).entries);
}

std::optional<int> ColumnCodes::remote_code(Index column) const {
  const auto found = std::ranges::lower_bound(halo_, column);
  if (found == halo_.end() || *found != column) return std::nullopt;
  const Index place = found - halo_.begin();
  const Index message = std::ranges::upper_bound(message_starts_, place) - message_starts_.begin() - 1;
  return static_cast<int>(message << remote_.shift | (place - message_starts_[message]));
}

std::vector<int> ColumnCodes::wanted_from(int rank) const {
  const Reach& reach = reaches_[rank];
  std::vector<int> codes(reach.entries);
  const auto first = std::ranges::lower_bound(halo_, reach.first_tile * block_);
  std::transform(first, first + reach.entries, codes.begin(),
                 [&](Index column) { return code_in(reach, column); });
  return codes;
}

}  // namespace tegula::detail
