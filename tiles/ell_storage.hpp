#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "tegula/tiles/ell_packing.hpp"

namespace tegula::detail {

/// The entries of each of a matrix's blocks. Only those of this rank's own are filled.
template <class T>
using BlockLists = std::vector<std::vector<ListedEntry<T>>>;

/// The tiles of a sparse matrix in sliced ELL: for each block of rows, one of indices and one of values.
template <class T>
class EllStorage {
 public:
  /// What all ranks know of a block.
  struct Summary {
    EllShape shape;
    Index entries = 0;
    Index longest_row = 0;
    Reach local;
    /// Its messages, which are consecutive.
    Index first_message = 0;
    Index messages = 0;
  };

  /// The entries of x that one rank sends to one block.
  struct Message {
    int from = 0;
    int to = 0;
    Reach reach;
    ColumnCoding coding;
  };

  /// Tasks sort and pack the blocks. It waits for their sizes.
  EllStorage(std::shared_ptr<Context> context, Index rows, Index columns, RowBlocks blocks,
             BlockLists<T> lists);

  [[nodiscard]] const std::shared_ptr<Context>& context() const { return context_; }
  [[nodiscard]] const Partition& rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] const RowBlocks& blocks() const { return blocks_; }
  [[nodiscard]] const std::vector<Summary>& summaries() const { return summaries_; }
  [[nodiscard]] const std::vector<Message>& messages() const { return messages_; }
  [[nodiscard]] Index bytes() const;

  [[nodiscard]] TileRef<int> indices(TileIndex k) const { return (*indices_)(k, k); }
  [[nodiscard]] TileRef<T> values(TileIndex k) const { return (*values_)(k, k); }
  /// The codes of the entries that a message is to have.
  [[nodiscard]] TileRef<int> wanted(TileIndex message) const { return (*wanted_)(message, {}); }
  /// A row of tiles for each message, kept from one product to the next.
  const Tiles<T>& halo_for(const Partition& columns) const;

  /// Replaces the values at these places, or adds to them. It waits until it has found them all, and changes
  /// nothing if one is not stored.
  void update(BlockLists<T> lists, bool adds);

  /// Waits while tasks call `visit` for the entries of this rank's blocks: from a thread for each block, row
  /// by row, and in each row with rising columns.
  void for_each_entry(const std::function<void(Index row, Index column, T value)>& visit) const;

 private:
  using Packed = std::vector<PackedBlock<T>>;

  [[nodiscard]] int owner(TileIndex k) const { return blocks_.owner(number(k), rows_.entries()); }
  Packed pack(BlockLists<T> lists);
  void load(Packed packed);
  template <class Entry>
  [[nodiscard]] Tiles<Entry> tiles_for(int (EllShape::*count)() const) const;

  std::shared_ptr<Context> context_;
  Partition rows_;
  Index columns_;
  RowBlocks blocks_;
  std::vector<Summary> summaries_;
  std::vector<Message> messages_;
  /// Of this rank's blocks.
  std::vector<std::optional<ColumnCodes>> codes_;
  std::optional<Tiles<int>> indices_;
  std::optional<Tiles<T>> values_;
  std::optional<Tiles<int>> wanted_;
  mutable std::optional<Tiles<T>> halo_;
};

}  // namespace tegula::detail
