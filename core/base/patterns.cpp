#include "core/base/patterns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/pointer_range.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

void check_indices(const Indices& indices, Index size, Index base, std::string_view what) {
  for (Index k = 0; k < indices.size(); ++k) {
    if (indices[k] >= base && indices[k] - base < size) continue;
    throw InvalidInput(fmt::format("the {} index of entry {} is {}, but must be from {} to {}", what, k + 1,
                                   indices[k], base, size - 1 + base));
  }
}

void check_pointers(const Indices& pointers, Index size, Index entries, Index base, std::string_view what) {
  if (pointers.size() - 1 != size) {
    throw InvalidInput(fmt::format("there are {0} {1} pointers, but {2} {1}s need one more than that",
                                   pointers.size(), what, size));
  }
  for (Index k = 0; k <= size; ++k) {
    const PointerRange range(k, size, k == 0 ? base : pointers[k - 1], entries, base);
    if (range.holds(pointers[k])) continue;
    throw InvalidInput(
        fmt::format("{} pointer {} is {}, but must be {}", what, k + 1, pointers[k], range.text()));
  }
}

}  // namespace

Index check_outline(const SparsePattern& pattern) {
  const auto& [format, rows, columns, row_indices, column_indices, base, distributed] = pattern;
  if (base != 0 && base != 1) throw InvalidInput(fmt::format("indices count from 0 or 1, not from {}", base));
  const Index entries = (format == SparseFormat::compressed_rows ? column_indices : row_indices).size();
  if (std::min({rows, columns, entries}) < 0) throw InvalidInput("a pattern cannot have a negative size");
  if (format == SparseFormat::coordinate && column_indices.size() != entries) {
    throw InvalidInput(
        fmt::format("there are {} row indices, but {} column indices", entries, column_indices.size()));
  }
  if (format == SparseFormat::compressed_rows) check_pointers(row_indices, rows, entries, base, "row");
  if (format == SparseFormat::compressed_columns)
    check_pointers(column_indices, columns, entries, base, "column");
  return entries;
}

Index check_pattern(const SparsePattern& pattern) {
  const auto& [format, rows, columns, row_indices, column_indices, base, distributed] = pattern;
  const Index entries = check_outline(pattern);
  if (format != SparseFormat::compressed_rows) check_indices(row_indices, rows, base, "row");
  if (format != SparseFormat::compressed_columns) check_indices(column_indices, columns, base, "column");
  return entries;
}

}  // namespace tegula::detail
