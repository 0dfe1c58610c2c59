#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "tiles/ell/column_codes.hpp"
#include "tiles/matrix/arrays.hpp"

namespace tegula::detail {

/// What all ranks know of a block.
struct BlockSummary {
  EllShape shape;
  Index longest_row = 0;
  Reach local;
  /// Its messages, which are consecutive, and the entries in them.
  Index first_message = 0;
  Index messages = 0;
  int remote_columns = 0;
};

/// The entries of x that one rank sends to one block.
struct HaloMessage {
  int from = 0;
  Index block = 0;
  Reach reach;
};

/// The tiles of a sparse matrix in sliced ELL: for each block of rows, one of indices and one of values.
template <class T>
class EllStorage {
 public:
  /// It adds the codings and the messages to the summaries, from the column of each block's remote entries.
  /// Indices and values are left for tasks to write.
  EllStorage(std::shared_ptr<Context> context, Index rows, Index columns, RowBlocks blocks,
             std::vector<BlockSummary> summaries, const Arrays<Vertex>& remote_columns);

  [[nodiscard]] const std::shared_ptr<Context>& context() const { return context_; }
  [[nodiscard]] const Partition& rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] const RowBlocks& blocks() const { return blocks_; }
  [[nodiscard]] const std::vector<BlockSummary>& summaries() const { return summaries_; }
  [[nodiscard]] const std::vector<HaloMessage>& messages() const { return messages_; }
  [[nodiscard]] Index bytes() const { return indices_->bytes() + values_->bytes() + wanted_->bytes(); }

  [[nodiscard]] TileRef<int> indices(TileIndex k) const { return (*indices_)[number(k)]; }
  [[nodiscard]] TileRef<T> values(TileIndex k) const { return (*values_)[number(k)]; }
  /// The codes of the entries that a message is to have.
  [[nodiscard]] TileRef<int> wanted(TileIndex message) const { return (*wanted_)[number(message)]; }
  /// A row of tiles for each message, kept from one product to the next.
  const Tiles<T>& messages_for(const Partition& columns) const;

  [[nodiscard]] ColumnTable table(TileIndex k) const;
  /// Those that the blocks' tables take.
  [[nodiscard]] Arrays<int> halos() const;

  /// Waits while tasks call `visit` for the entries of this rank's blocks: from a thread for each block, row
  /// by row, and in each row with rising columns.
  void for_each_entry(const std::function<void(Index row, Index column, T value)>& visit) const;

 private:
  void plan_messages(const Arrays<Vertex>& remote_columns);
  template <class Entry>
  [[nodiscard]] Arrays<Entry> for_blocks(const auto& length_of, Source source = {}) const;

  std::shared_ptr<Context> context_;
  Partition rows_;
  Index columns_;
  RowBlocks blocks_;
  std::vector<BlockSummary> summaries_;
  std::vector<HaloMessage> messages_;
  /// Of this rank's blocks. Tasks that load from them may outlive the matrix.
  std::shared_ptr<std::vector<std::optional<ColumnCodes>>> codes_;
  std::optional<Arrays<int>> indices_;
  std::optional<Arrays<T>> values_;
  std::optional<Arrays<int>> wanted_;
  mutable std::optional<Tiles<T>> received_;
};

}  // namespace tegula::detail
