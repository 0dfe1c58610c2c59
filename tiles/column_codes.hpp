#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tegula/tiles/ell_block.hpp"
#include "tegula/tiles/row_blocks.hpp"

namespace tegula::detail {

/// The run of one rank's tiles of x in which a block has columns.
struct Reach {
  Index first_tile = 0;
  Index tiles = 0;
  /// How many entries that rank sends, if it is not the block's own.
  Index entries = 0;
};

/// The codes of one block's columns. A local code points into its own rank's reach, and a remote one into
/// the messages from the others, in the order of their ranks.
class ColumnCodes {
 public:
  /// `for_each_column(visit)` lists those in which the block has entries, in any order and with any repeats.
  ColumnCodes(const RowBlocks& blocks, Index columns, int rank, const auto& for_each_column)
      : block_(blocks.block), rank_(rank), reaches_(blocks.ranks) {
    const auto [first, end] = columns_of_rank(blocks, columns);
    Index lowest = end;
    Index highest = first;
    for_each_column([&, first = first, end = end](Vertex column) {
      if (column < first || column >= end) return halo_.push_back(column);
      lowest = std::min<Index>(lowest, column);
      highest = std::max<Index>(highest, column);
    });
    if (lowest <= highest && lowest < end)
      reaches_[rank] = {lowest / block_, highest / block_ - lowest / block_ + 1};
    plan_messages(blocks, columns);
  }

  /// By rank.
  [[nodiscard]] const std::vector<Reach>& reaches() const { return reaches_; }
  [[nodiscard]] ColumnCoding local_coding() const { return local_; }
  [[nodiscard]] ColumnCoding remote_coding() const { return remote_; }

  [[nodiscard]] bool is_local(Index column) const {
    const Reach& own = reaches_[rank_];
    return column >= own.first_tile * block_ && column < (own.first_tile + own.tiles) * block_;
  }
  [[nodiscard]] int local_code(Index column) const { return code_in(reaches_[rank_], column); }
  /// None if no message has that entry of x.
  [[nodiscard]] std::optional<int> remote_code(Index column) const;

  [[nodiscard]] Index column_of_local(int code) const {
    return (reaches_[rank_].first_tile + (code >> local_.shift)) * block_ + (code & local_.mask());
  }
  [[nodiscard]] Index column_of_remote(int code) const {
    return halo_[message_starts_[code >> remote_.shift] + (code & remote_.mask())];
  }

  /// What another rank is to send, as codes in its reach.
  [[nodiscard]] std::vector<int> wanted_from(int rank) const;

 private:
  [[nodiscard]] std::pair<Index, Index> columns_of_rank(const RowBlocks& blocks, Index columns) const;
  void plan_messages(const RowBlocks& blocks, Index columns);

  [[nodiscard]] int code_in(const Reach& reach, Index column) const {
    return static_cast<int>((column / block_ - reach.first_tile) << local_.shift | column % block_);
  }

  Index block_;
  int rank_;
  std::vector<Reach> reaches_;
  ColumnCoding local_;
  ColumnCoding remote_;
  /// The remote columns, rising, and where each message's start among them.
  std::vector<Vertex> halo_;
  std::vector<Index> message_starts_;
};

}  // namespace tegula::detail
