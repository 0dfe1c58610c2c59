#pragma once

#include <vector>

#include "tiles/ell/ell_block.hpp"
#include "tiles/ell/row_blocks.hpp"

namespace tegula::detail {

/// The run of one rank's tiles of x in which a block has columns.
struct Reach {
  Index first_tile = 0;
  Index tiles = 0;
  /// How many entries that rank sends, if it is not the block's own.
  Index entries = 0;
};

/// What a task needs to find the codes of one block's columns, beside the block's halo: its remote columns,
/// rising, and then their codes.
struct ColumnTable {
  /// The tiles of its own rank's reach, and the rows in each.
  ColumnRange local;
  int tile = 0;
  ColumnCoding coding;
  int remote_columns = 0;

  [[nodiscard]] TEGULA_ANYWHERE int local_code(int column) const {
    return (column - local.first) / tile << coding.shift | (column - local.first) % tile;
  }

  /// no_entry for a remote column that no message has.
  TEGULA_ANYWHERE int code_of(int column, const int* halo) const {
    if (local.has(column)) return local_code(column);
    const int k = first_reaching(0, remote_columns, [&](int at) { return halo[at] < column; });
    return k < remote_columns && halo[k] == column ? halo[remote_columns + k] : no_entry;
  }
};

/// For codes that point into this reach.
ColumnTable table_for(const RowBlocks& blocks, Index columns, const Reach& reach, ColumnCoding coding);

/// The codes of one block's columns. A local code points into its own rank's reach, and a remote one into
/// the messages from the others, in the order of their ranks.
class ColumnCodes {
 public:
  /// `remote` are the columns on other ranks in which the block has entries, in any order and with any
  /// repeats.
  ColumnCodes(const RowBlocks& blocks, Index columns, int rank, Reach own, std::vector<Vertex> remote);

  /// By rank.
  [[nodiscard]] const std::vector<Reach>& reaches() const { return reaches_; }
  [[nodiscard]] ColumnCoding local_coding() const { return local_; }
  [[nodiscard]] ColumnCoding remote_coding() const { return remote_; }

  [[nodiscard]] Index column_of_local(int code) const {
    return (reaches_[rank_].first_tile + (code >> local_.shift)) * blocks_.block + (code & local_.mask());
  }
  [[nodiscard]] Index column_of_remote(int code) const {
    return remote_columns_[message_starts_[code >> remote_.shift] + (code & remote_.mask())];
  }

  /// As a ColumnTable takes it.
  [[nodiscard]] std::vector<int> halo() const;
  /// What another rank is to send, as codes in its reach.
  [[nodiscard]] std::vector<int> wanted_from(int rank) const;

 private:
  RowBlocks blocks_;
  Index columns_;
  int rank_;
  std::vector<Reach> reaches_;
  ColumnCoding local_;
  ColumnCoding remote_;
  /// Rising, and where each message's start and the last one's end among them.
  std::vector<Vertex> remote_columns_;
  std::vector<Index> message_starts_;
};

}  // namespace tegula::detail
