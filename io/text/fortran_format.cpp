#include "io/text/fortran_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/formats/formats.hpp"
#include "io/text/text.hpp"

namespace tegula::detail {
namespace {

constexpr std::string_view digits = "0123456789";

std::string without_blanks(std::string text) {
  std::erase_if(text, is_blank);
  return text;
}

std::optional<Index> take_number(std::string_view& text) {
  const std::string_view number = text.substr(0, text.find_first_not_of(digits));
  text.remove_prefix(number.size());
  return parse_index(number);
}

}  // namespace

std::optional<FortranFormat> FortranFormat::parse(std::string_view text) {
  const std::string plain = without_blanks(lower_case(text));
  const std::size_t letter = plain.find_first_of("iedfg");
  if (letter == std::string::npos) return std::nullopt;
  FortranFormat format;
  format.integer_ = plain[letter] == 'i';
  if (const std::size_t p = plain.find('p'); p < letter) {
    const std::size_t start = plain.find_last_of("(,", p) + 1;
    const std::optional<Index> scale = parse_index(plain.substr(start, p - start));
    if (!scale) return std::nullopt;
    format.scale_ = *scale;
  }
  std::string_view rest = std::string_view(plain).substr(letter + 1);
  // ES and EN are read as E is.
  if (rest.starts_with('s') || rest.starts_with('n')) rest.remove_prefix(1);
  format.width_ = take_number(rest).value_or(0);
  if (rest.starts_with('.') && !format.integer_) {
    rest.remove_prefix(1);
    format.decimals_ = take_number(rest).value_or(0);
  }
  return format.width_ > 0 ? std::optional(format) : std::nullopt;
}

std::vector<std::string> FortranFormat::fields(std::string_view line) const {
  const std::vector<std::string_view> words = words_in(line);
  // Integers that abut make a word wider than a field, and reals one that is no number.
  const auto is_one_field = [&](std::string_view word) {
    return integer_ ? word.size() <= width_ : parse_real(word).has_value();
  };
  if (std::ranges::all_of(words, is_one_field)) return {words.begin(), words.end()};
  std::vector<std::string> found;
  for (std::size_t start = 0; start < line.size() && !trimmed(line.substr(start)).empty(); start += width_)
    found.push_back(without_blanks(std::string(line.substr(start, width_))));
  return found;
}

double FortranFormat::value(const InputFile& file, std::string_view field) const {
  const double number = require_finite(file, file.line_number(), field, parse_real(field)).real();
  if (number == 0) return number;
  if (decimals_ > 0 && field.find('.') == std::string::npos) {
    file.fail_here(fmt::format(
        "{} has no decimal point, so Fortran would take its last {} digits for decimals; add the point",
        excerpt(field), decimals_));
  }
  const bool has_exponent = field.find_first_not_of(".0123456789", 1) != std::string::npos;
  if (has_exponent || integer_) return number;
  return require_finite(file, file.line_number(), field, number / std::pow(10.0, static_cast<double>(scale_)))
      .real();
}

}  // namespace tegula::detail
