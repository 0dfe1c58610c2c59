#pragma once

#include "tegula/sparse.hpp"

namespace tegula::detail {

/// Throws InvalidInput, with the place, for a pattern that is malformed. Returns the number of its entries.
Index check_pattern(const SparsePattern& pattern);
/// The same, but it reads no entry's index.
Index check_outline(const SparsePattern& pattern);

/// Calls `visit(k, row, column)` for each entry of a checked pattern, all counted from 0.
void for_each_entry(const SparsePattern& pattern, const auto& visit) {
  const auto& [format, rows, columns, row_indices, column_indices, base, distributed] = pattern;
  if (format == SparseFormat::coordinate) {
    for (Index k = 0; k < row_indices.size(); ++k) visit(k, row_indices[k] - base, column_indices[k] - base);
    return;
  }
  const bool by_rows = format == SparseFormat::compressed_rows;
  const Indices& pointers = by_rows ? row_indices : column_indices;
  for (Index line = 0; line + 1 < pointers.size(); ++line) {
    for (Index k = pointers[line] - base; k < pointers[line + 1] - base; ++k)
      by_rows ? visit(k, line, column_indices[k] - base) : visit(k, row_indices[k] - base, line);
  }
}

}  // namespace tegula::detail
