#pragma once

#include <algorithm>

#include "core/base/anywhere.hpp"
#include "tegula/sparse.hpp"

namespace tegula::detail {

/// Throws InvalidInput, with the place, for a pattern that is malformed. Returns the number of its entries.
Index check_pattern(const SparsePattern& pattern);
/// The same, but it reads no entry's index.
Index check_outline(const SparsePattern& pattern);

/// Places in a square matrix of at most 2³¹ − 1 rows.
struct ListedPlaces {
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;

  void add(Index row, Index column) {
    rows.push_back(static_cast<std::int32_t>(row));
    columns.push_back(static_cast<std::int32_t>(column));
  }
  /// It refers to this.
  [[nodiscard]] SparsePattern pattern(Index n, bool is_distributed = false) const {
    return {SparseFormat::coordinate, n, n, rows, columns, 0, is_distributed};
  }
};

/// As `for_each_entry`, for those in one row or column of a compressed pattern. Returns where they end.
Index for_each_in_line(const SparsePattern& pattern, Index line, Index first, Index end, const auto& visit) {
  const bool by_rows = pattern.format == SparseFormat::compressed_rows;
  const Indices pointers = by_rows ? pattern.row_indices : pattern.column_indices;
  const Indices across = by_rows ? pattern.column_indices : pattern.row_indices;
  const Index base = pattern.base;
  end = std::min(end, pointers[line + 1] - base);
  for (Index k = std::max(first, pointers[line] - base); k < end; ++k)
    by_rows ? visit(k, line, across[k] - base) : visit(k, across[k] - base, line);
  return end;
}

/// Calls `visit(k, row, column)` for the entries of a checked pattern from `first` to before `end`, all
/// counted from 0.
void for_each_entry(const SparsePattern& pattern, Index first, Index end, const auto& visit) {
  const auto& [format, rows, columns, row_indices, column_indices, base, distributed] = pattern;
  if (format == SparseFormat::coordinate) {
    for (Index k = first; k < end; ++k) visit(k, row_indices[k] - base, column_indices[k] - base);
    return;
  }
  const bool by_rows = format == SparseFormat::compressed_rows;
  const Indices& pointers = by_rows ? row_indices : column_indices;
  const auto is_earlier = [&](Index line) { return pointers[line + 1] - pattern.base <= first; };
  for (auto line = first_reaching<Index>(0, pointers.size() - 1, is_earlier); first < end; ++line)
    first = for_each_in_line(pattern, line, first, end, visit);
}

void for_each_entry(const SparsePattern& pattern, const auto& visit) {
  const bool by_rows = pattern.format == SparseFormat::compressed_rows;
  for_each_entry(pattern, 0, (by_rows ? pattern.column_indices : pattern.row_indices).size(), visit);
}

}  // namespace tegula::detail
