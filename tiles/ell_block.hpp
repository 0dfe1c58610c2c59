#pragma once

// A block of a sparse matrix's rows. Its entries are in three runs, in this order:
//   sliced  slices of 32 rows, each by columns, and padded to its width;
//   excess  what rows have beyond their slice's width, by rows;
//   remote  those whose entry of x is on another rank, by rows.
// In each run a row's columns rise.

#include <cstdint>
#include <type_traits>

#include "tegula/core/anywhere.hpp"
#include "tegula/core/types.hpp"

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
};

/// The code of a column says which of a task's tiles has its entry of x, and where: tile << shift | row.
struct ColumnCoding {
  int shift = 0;

  [[nodiscard]] int mask() const { return static_cast<int>((Index{1} << shift) - 1); }
};

struct EllShape {
  int rows = 0;
  /// The entries in each run, with any padding.
  int sliced = 0;
  int excess = 0;
  int remote = 0;
  /// Those of the first two runs, without padding.
  int local_entries = 0;
  ColumnCoding local_coding;
  ColumnCoding remote_coding;

  [[nodiscard]] int slices() const { return divided_up(rows, slice_rows); }
  [[nodiscard]] int entries() const { return local_entries + remote; }
  [[nodiscard]] int values() const { return sliced + excess + remote; }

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
