#pragma once

// A sparse matrix on its way from the user's arrays to its blocks: as lists of keys, and of their values.

#include <limits>

#include "core/base/anywhere.hpp"
#include "tegula/types.hpp"

namespace tegula::detail {

/// An entry's place. Keys sort by rows, and then by columns.
using Key = Index;
/// It follows all others, and fills up a list that is shorter than its array.
inline constexpr Key no_key = std::numeric_limits<Key>::max();

TEGULA_ANYWHERE inline Key key_of(Index row, Index column) { return (row << 32U) + column; }
TEGULA_ANYWHERE inline int row_of(Key key) { return static_cast<int>(key >> 32U); }
TEGULA_ANYWHERE inline int column_of(Key key) { return static_cast<int>(key & 0xFFFFFFFF); }

enum class Listing { coordinate, compressed_rows, compressed_columns, pitched };

/// A part of the user's arrays, for one task. Beside its values it has `indices`, one for each, and `lines`:
/// the row indices of coordinates, the pointers of a compressed form, or the row lengths of a pitched one.
struct Portion {
  Listing form = Listing::coordinate;
  Index rows = 0;
  Index columns = 0;
  int base = 0;
  /// Whether they have 64 bits.
  bool wide_lines = false;
  bool wide_indices = false;
  /// Where it starts in the user's arrays, and its lengths. Its values include a pitched form's padding.
  Index first_value = 0;
  int values = 0;
  Index first_line = 0;
  Index lines = 0;

  [[nodiscard]] Index words_of_lines() const { return wide_lines ? 2 * lines : lines; }
  [[nodiscard]] Index words_of_indices() const { return Index{values} * (wide_indices ? 2 : 1); }
};

}  // namespace tegula::detail
