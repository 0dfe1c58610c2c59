#pragma once

// A block of a sparse matrix's rows. Its entries are in four runs, in this order:
//   sliced  slices of 32 rows, each by columns, and padded to its width;
//   left    what rows have beyond their slice's width, by rows, in the first half of their rank's columns;
//   right   the same in the other half, since half of x is likelier to stay in the cache;
//   remote  those whose entry of x is on another rank, by rows.
// The last three are loose, and left and right are the excess. In each run a row's columns rise.

#include <cstdint>
#include <type_traits>

#include "core/base/anywhere.hpp"
#include "tegula/types.hpp"

namespace tegula::detail {

inline constexpr int slice_rows = 32;
/// A longer row would hold up a GPU's thread. This also lets a length fit in a byte.
inline constexpr int widest_slice = 255;
/// The code of padding's column, and the place of a diagonal entry that is not stored.
inline constexpr int no_entry = -1;
/// With padding, rows and lengths, their indices are still fewer than 2³¹.
inline constexpr Index most_entries_in_a_block = Index{1} << 29U;

struct ColumnRange {
  int first = 0;
  int end = 0;

  [[nodiscard]] TEGULA_ANYWHERE bool has(int column) const { return column >= first && column < end; }
  [[nodiscard]] TEGULA_ANYWHERE int middle() const { return first + (end - first) / 2; }
};

/// The code of a column says which of a task's tiles has its entry of x, and where: tile << shift | row.
struct ColumnCoding {
  int shift = 0;

  [[nodiscard]] int mask() const { return static_cast<int>((Index{1} << shift) - 1); }
};

struct EllShape {
  static constexpr int remote_run = 2;

  int rows = 0;
  /// The entries in each run, with any padding.
  int sliced = 0;
  int excess = 0;
  int remote = 0;
  /// Those that are not remote, without padding.
  int local_entries = 0;
  /// Those of the excess that are left of this column.
  int left = 0;
  int middle_column = 0;
  ColumnCoding local_coding;
  ColumnCoding remote_coding;

  [[nodiscard]] int slices() const { return divided_up(rows, slice_rows); }
  [[nodiscard]] int entries() const { return local_entries + remote; }
  [[nodiscard]] int values() const { return sliced + excess + remote; }

  /// Where each loose run starts among the values, and where the last ends.
  [[nodiscard]] TEGULA_ANYWHERE int loose_start(int run) const {
    return sliced + (run == 0 ? 0 : run == 1 ? left : run == remote_run ? excess : excess + remote);
  }
  [[nodiscard]] TEGULA_ANYWHERE int loose_run(int column, bool is_local) const {
    return !is_local ? remote_run : column < middle_column ? 0 : 1;
  }

  // All indices are in one array of 32-bit words. It starts with the columns' codes, and then has these.
  [[nodiscard]] int loose_rows_at() const { return values(); }
  [[nodiscard]] int slice_starts_at() const { return loose_rows_at() + excess + remote; }
  [[nodiscard]] int adjacent_at() const { return slice_starts_at() + slices() + 1; }
  [[nodiscard]] int diagonal_at() const { return adjacent_at() + sliced / slice_rows; }
  [[nodiscard]] int lengths_at() const { return diagonal_at() + rows; }
  [[nodiscard]] int words() const { return lengths_at() + divided_up(rows, 4); }
};

/// The parts of a block's array of indices, which may be in any memory.
template <class Word>
struct EllIndices {
  using Length = std::conditional_t<std::is_const_v<Word>, const std::uint8_t, std::uint8_t>;

  EllIndices(const EllShape& shape, Word* words)
      : codes(words),
        loose_rows(words + shape.loose_rows_at()),
        slice_starts(words + shape.slice_starts_at()),
        adjacent(words + shape.adjacent_at()),
        diagonal(words + shape.diagonal_at()),
        lengths(reinterpret_cast<Length*>(words + shape.lengths_at())) {}

  /// That of a row's entry k among the values.
  [[nodiscard]] TEGULA_ANYWHERE int sliced_place(int row, int k) const {
    return slice_starts[row / slice_rows] + k * slice_rows + row % slice_rows;
  }

  Word* codes;
  /// Of the entries after the sliced ones.
  Word* loose_rows;
  Word* slice_starts;
  /// For each column of a slice whose entries of x are adjacent, as most are in a stencil or a band, the
  /// first code. A product then reads none of the others.
  Word* adjacent;
  /// Each row's diagonal entry's place among the values.
  Word* diagonal;
  /// Of the rows within their slices.
  Length* lengths;
};

}  // namespace tegula::detail
