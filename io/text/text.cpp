#include "io/text/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace tegula::detail {
namespace {

bool is_sign(char c) { return c == '+' || c == '-'; }

std::string_view without_plus(std::string_view text) {
  return text.size() > 1 && text[0] == '+' && !is_sign(text[1]) ? text.substr(1) : text;
}

constexpr std::string_view unicode_minus = "\u2212";

std::string with_plain_minus(std::string_view text) {
  std::string plain;
  for (std::size_t minus = 0; (minus = text.find(unicode_minus)) != std::string::npos;
       text.remove_prefix(minus + unicode_minus.size()))
    plain.append(text.substr(0, minus)) += '-';
  return plain.append(text);
}

std::optional<double> parse_as_c(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  // from_chars does not say whether it was too large or too small.
  return error == std::errc() ? value : std::strtod(std::string(text).c_str(), nullptr);
}

}  // namespace

std::string_view take_word(std::string_view& text) {
  const auto* first = std::find_if_not(text.begin(), text.end(), is_blank);
  const auto* end = std::find_if(first, text.end(), is_blank);
  text = {end, text.end()};
  return {first, end};
}

std::vector<std::string_view> words_in(std::string_view line) {
  std::vector<std::string_view> words;
  for (line = trimmed(line); !line.empty();) words.push_back(take_word(line));
  return words;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string listing(const std::vector<std::string>& names) {
  constexpr std::size_t most = 30;
  std::vector<std::string> shown;
  for (std::size_t k = 0; k < std::min(most, names.size()); ++k)
    shown.push_back(printable(names[k].substr(0, 100)));
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

std::optional<Complex> parse_complex(std::string_view text) {
  if (const auto real = parse_real(text)) return *real;
  if (text.find(unicode_minus) != std::string::npos) return parse_complex(with_plain_minus(text));
  const auto from_parts = [](std::string_view real, std::string_view imaginary) -> std::optional<Complex> {
    const auto re = parse_real(trimmed(real));
    const auto im = parse_real(trimmed(imaginary));
    return re && im ? std::optional(Complex(*re, *im)) : std::nullopt;
  };
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
    if (const std::size_t comma = text.find(','); comma != std::string::npos) {
      return from_parts(text.substr(0, comma), text.substr(comma + 1));
    }
  }
  if (text.ends_with("im")) text.remove_suffix(1);
  if (text.empty() || std::string_view("ijIJ").find(text.back()) == std::string::npos) return std::nullopt;
  text.remove_suffix(1);
  for (std::size_t sign = text.size(); sign-- > 1;) {
    if (is_sign(text[sign]) && std::string_view("eEdD").find(text[sign - 1]) == std::string::npos) {
      const bool has_both_signs = text.substr(sign - 1, 2) == "+-";
      return from_parts(text.substr(0, has_both_signs ? sign - 1 : sign),
                        text[sign] + std::string(trimmed(text.substr(sign + 1))));
    }
  }
  return from_parts("0", text);
}

std::string format_number(Complex value, bool complex) {
  return complex ? fmt::format("{}{:+}j", value.real(), value.imag()) : fmt::format("{}", value.real());
}

}  // namespace tegula::detail

namespace tegula {

using namespace detail;

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown = "'";
  for (const char c : text.substr(0, longest)) {
    shown +=
        c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02X}", static_cast<unsigned char>(c));
  }
  return shown + (text.size() > longest ? "...'" : "'");
}

std::optional<Index> parse_index(std::string_view text) {
  text = without_plus(text);
  Index value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<double> parse_real(std::string_view text) {
  text = without_plus(text);
  if (const auto value = parse_as_c(text)) return value;
  if (text.find(unicode_minus) != std::string::npos) return parse_real(with_plain_minus(text));
  std::string fortran(text);
  constexpr std::size_t bare_exponent = std::string_view("+100").size();
  if (const std::size_t letter = text.find_first_of("dDqQ"); letter != std::string::npos) {
    fortran[letter] = 'e';
  } else if (text.size() > bare_exponent && text.find('.') < text.size() - bare_exponent &&
             is_sign(text[text.size() - bare_exponent])) {
    // Fortran drops the letter to make room for a third digit.
    fortran.insert(text.size() - bare_exponent, 1, 'e');
  }
  return parse_as_c(fortran);
}

std::optional<Index> parse_bytes(std::string_view text) {
  constexpr std::string_view prefixes = "kmgtp";
  const std::string lower = lower_case(text);
  std::string_view rest = trimmed(lower);
  const auto takes = [&](std::string_view end) {
    const bool has = rest.ends_with(end);
    rest.remove_suffix(has ? end.size() : 0);
    return has;
  };
  takes("b");
  const bool binary = takes("i");
  int power = 0;
  for (std::size_t k = 0; power == 0 && k < prefixes.size(); ++k)
    power = takes(prefixes.substr(k, 1)) ? static_cast<int>(k) + 1 : 0;
  const double bytes = parse_real(trimmed(rest)).value_or(-1) * std::pow(binary ? 1024 : 1000, power);
  if (!(bytes >= 0 && bytes < 0x1p62) || (binary && power == 0)) return std::nullopt;
  return std::llround(bytes);
}

}  // namespace tegula
