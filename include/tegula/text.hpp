#pragma once

// Numbers as Tegula's readers take them and its messages give them, for programs that are to do the same.

#include <optional>
#include <string>
#include <string_view>

#include "tegula/types.hpp"

namespace tegula {

/// These give nothing unless all of the text is such a number.
TEGULA_EXPORT std::optional<Index> parse_index(std::string_view text);
/// As C or Fortran writes it. NaN and infinity are numbers here, and so is one that overflows.
TEGULA_EXPORT std::optional<double> parse_real(std::string_view text);
/// That and any unit: 500M and 4.5 GB count in thousands, and 8GiB in 1024s.
TEGULA_EXPORT std::optional<Index> parse_bytes(std::string_view text);

/// Three digits and a decimal prefix, as in "4.29 GB".
TEGULA_EXPORT std::string format_quantity(double value, std::string_view unit);
inline std::string format_bytes(double bytes) { return format_quantity(bytes, "B"); }
TEGULA_EXPORT std::string format_seconds(double seconds);
/// "1 core", "2 cores".
std::string format_count(auto count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

/// Without blanks at its ends.
TEGULA_EXPORT std::string_view trimmed(std::string_view text);
/// Text from outside, with '?' for whatever a terminal would obey.
TEGULA_EXPORT std::string printable(std::string text);
/// Some of it, in quotes, short enough for a message.
TEGULA_EXPORT std::string excerpt(std::string_view text);

}  // namespace tegula
