#pragma once

#include <optional>
#include <span>
#include <string>

#include "io/text/cells.hpp"

namespace tegula::detail {

/// How the rows of a table in delimited text are written.
struct TableForm {
  char separator = ' ';
  /// Empty cells come first, then perhaps a name, then the numbers.
  std::size_t margin = 0;
  bool named = false;
  std::size_t width = 0;
  bool all_quoted = false;

  [[nodiscard]] std::size_t first_number() const { return margin + (named ? 1 : 0); }
  [[nodiscard]] std::size_t cells() const { return first_number() + width; }
  bool operator==(const TableForm&) const = default;
};

/// Nothing unless the cells are a row of numbers.
std::optional<TableForm> form_of(std::span<const Cell> cells, char separator);

/// The form of most of these lines, among these separators.
std::optional<TableForm> usual_form(std::span<const std::string> lines, std::string_view separators);

/// Whether the cell is plainly text, and not a number that went wrong, such as `1.5x`, `$3` or Fortran's
/// `****`.
bool is_label(const Cell& cell);

/// Whether a line above the first good row is a row with a mistake in it, rather than a title or a header.
bool is_faulty_row(std::span<const Cell> cells, const TableForm& form);

/// What a header says of a first column of numbers.
enum class FirstColumn {
  data,
  names,
  /// R writes no cell above its row numbers, and so a short title looks the same.
  perhaps_row_numbers,
  /// Numbers beside an empty corner are a header if they rise and the first column repeats them, and else a
  /// row with a gap.
  names_if_repeated
};
FirstColumn first_column_under(std::span<const Cell> header, const TableForm& form);

}  // namespace tegula::detail
