#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "io/matrix/file_matrix.hpp"

namespace tegula::detail {

/// One field of a line of delimited text.
struct Cell {
  std::string_view text;
  bool quoted = false;

  [[nodiscard]] bool empty() const { return text.empty(); }
  /// Also for a decimal comma. The marks for a missing value, such as NA, give NaN.
  [[nodiscard]] std::optional<Complex> number() const;
  [[nodiscard]] bool has_decimal_comma() const {
    return text.find(',') != std::string::npos && !text.starts_with('(');
  }
  /// 1,234 could as well be a thousand and more.
  [[nodiscard]] bool could_group_thousands(char mark) const;
};

/// Splits at `separator`, where a space stands for any run of blanks, outside quotes and parentheses.
/// Empty cells at the end are left out.
void split_cells(std::string_view line, char separator, std::vector<Cell>& cells);

}  // namespace tegula::detail
