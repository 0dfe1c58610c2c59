#include "io/text/cells.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "io/text/text.hpp"

namespace tegula::detail {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// The length of the quoted or bracketed text that `rest` starts with, or 0.
std::size_t enclosed_length(std::string_view rest) {
  // A complex number is short; looking no further keeps a line of brackets from taking quadratic time.
  constexpr std::size_t longest_bracket = 128;
  const std::size_t end =
      rest.starts_with('(') ? rest.substr(0, longest_bracket).find(')') : std::string::npos;
  if (!rest.starts_with('"')) return end + 1;
  std::size_t quote = rest.find('"', 1);
  while (quote != std::string::npos && rest.substr(quote).starts_with("\"\""))
    quote = rest.find('"', quote + 2);
  return quote == std::string::npos ? rest.size() : quote + 1;
}

// MATLAB and Julia print 1 + 2i. `rest` follows the real part.
std::size_t imaginary_part_in(std::string_view rest) {
  if (!rest.starts_with(" + ") && !rest.starts_with(" - ")) return 0;
  std::string_view after = rest.substr(2);
  const std::string_view word = take_word(after);
  return word.ends_with('i') || word.ends_with('j') || word.ends_with("im") ? rest.size() - after.size() : 0;
}

// In a Fortran field that is just wide enough, a minus sign abuts the exponent before it.
std::size_t before_abutting_field(std::string_view text) {
  constexpr std::size_t exponent = std::string_view("E+00").size();
  if (text.empty() || !is_digit(text.back()) || text.starts_with('(')) return text.size();
  for (std::size_t minus = text.find('-', exponent + 1); minus != std::string::npos;
       minus = text.find('-', minus + 1)) {
    const std::string_view end = text.substr(minus - exponent, exponent);
    if (end.find_first_of("EeDd") == 0 && end.find_first_of("+-") == 1 && is_digit(end[2]) &&
        is_digit(end[3]))
      return minus;
  }
  return text.size();
}

}  // namespace

std::optional<Complex> Cell::number() const {
  if (const auto value = parse_complex(text)) return value;
  constexpr std::array missing{"na", "n/a", "null", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"};
  std::string plain = lower_case(text);
  if (std::ranges::find(missing, plain) != missing.end()) return std::numeric_limits<double>::quiet_NaN();
  const std::size_t comma = plain.find(',');
  if (!has_decimal_comma() || comma == 0 || comma + 1 == plain.size() || !is_digit(plain[comma + 1]))
    return std::nullopt;
  std::ranges::replace(plain, ',', '.');
  return parse_complex(plain);
}

bool Cell::could_group_thousands(char mark) const {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  const std::size_t place = digits.find(mark);
  return place >= 1 && place <= 3 && digits.size() == place + 4 && digits[0] != '0' &&
         std::ranges::count_if(digits, is_digit) == std::ssize(digits) - 1;
}

void split_cells(std::string_view line, char separator, std::vector<Cell>& cells) {
  const auto separates = [separator](char c) { return separator == ' ' ? is_blank(c) : c == separator; };
  cells.clear();
  while (!line.empty()) {
    while (!line.empty() && is_blank(line.front()) && (separator != '\t' || line.front() != '\t'))
      line.remove_prefix(1);
    std::size_t length =
        std::find_if(line.begin() + enclosed_length(line), line.end(), separates) - line.begin();
    if (separator == ' ') length += imaginary_part_in(line.substr(length));
    std::string_view text = trimmed(line.substr(0, length));
    for (std::size_t end = 0; separator == ' ' && (end = before_abutting_field(text)) < text.size();
         text.remove_prefix(end))
      cells.push_back({text.substr(0, end)});
    const bool quoted = text.size() > 1 && text.starts_with('"') && text.ends_with('"');
    cells.push_back({quoted ? trimmed(text.substr(1, text.size() - 2)) : text, quoted});
    line.remove_prefix(std::min(line.size(), length + 1));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

}  // namespace tegula::detail
