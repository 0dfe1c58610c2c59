#pragma once

// Between a list of entries and one block's arrays, in host memory.

#include <functional>
#include <optional>
#include <vector>

#include "tegula/tiles/column_codes.hpp"

namespace tegula::detail {

/// Its row is counted within its block.
template <class T>
struct ListedEntry {
  int row = 0;
  Vertex column = 0;
  T value{};
};

/// Sorts by rows and then columns, and adds up the entries of one place in the order in which they came.
template <class T>
void sort_and_add_up(std::vector<ListedEntry<T>>& entries);

template <class T>
struct PackedBlock {
  EllShape shape;
  std::vector<int> words;
  std::vector<T> values;
  Index longest_row = 0;
};

/// `entries` are sorted, with each place once. The block starts at `first_row` of the matrix.
template <class T>
PackedBlock<T> pack_block(const std::vector<ListedEntry<T>>& entries, Index first_row, int rows,
                          const ColumnCodes& codes);

/// Where a packed block has its entries.
class BlockPlaces {
 public:
  BlockPlaces(const EllShape& shape, const int* words, const ColumnCodes& codes)
      : shape_(shape), indices_(shape, words), codes_(codes) {}

  /// The entry's place among the values.
  [[nodiscard]] std::optional<int> find(int row, Index column) const;

  /// Row by row, and in each with rising columns.
  void for_each(const std::function<void(int row, Index column, int place)>& visit) const;

 private:
  [[nodiscard]] int sliced_place(int row, int k) const {
    return indices_.slice_starts[row / slice_rows] + k * slice_rows + row % slice_rows;
  }
  [[nodiscard]] int row_at(int loose_place) const { return indices_.loose_rows[loose_place - shape_.sliced]; }

  EllShape shape_;
  EllIndices<const int> indices_;
  const ColumnCodes& codes_;
};

}  // namespace tegula::detail
