#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/matrix/file_matrix.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }

/// Removes the first word from `text`. Empty if there is none.
std::string_view take_word(std::string_view& text);
std::vector<std::string_view> words_in(std::string_view line);
std::string lower_case(std::string_view text);

/// Some names, for a message.
std::string listing(const std::vector<std::string>& names);

/// A real number, or 1+2j, 1 + 2i, 1 + 2im, 1+-2j, (1+2j) or (1,2).
std::optional<Complex> parse_complex(std::string_view text);
/// The shortest text that gives the number back, as NumPy reads it.
std::string format_number(Complex value, bool complex);

inline bool is_finite(Complex value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

}  // namespace tegula::detail
