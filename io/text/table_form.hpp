#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include "io/text/cells.hpp"

namespace tegula::detail {

/// A program quotes text, and a number only if it holds the separator. A bad number is such as `1.5x`, `$3`
/// or Fortran's `****`.
enum class CellKind { empty, text, quoted_number, number, bad_number };
CellKind kind_of(const Cell& cell);

/// How the rows of a table in delimited text are written.
struct TableForm {
  char separator = ' ';
  std::vector<CellKind> kinds;

  [[nodiscard]] Index count(CellKind kind) const { return std::ranges::count(kinds, kind); }
  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is the compiler's
  auto operator<=>(const TableForm&) const = default;
};

/// The form of most of these lines that have a number, among these separators.
std::optional<TableForm> usual_form(std::span<const std::string> lines, std::string_view separators);

}  // namespace tegula::detail
