#include "io/text/table_form.hpp"

#include <algorithm>
#include <array>
#include <regex>
#include <tuple>

#include "io/text/text.hpp"

namespace tegula::detail {
namespace {

bool is_number(const Cell& cell) { return cell.number().has_value(); }

// Programs quote text, and numbers only if they hold the separator.
bool is_quoted_as_text(const Cell& cell) { return cell.quoted && cell.text.find(',') == std::string::npos; }

// 2020-01-31 12:00:00, 31/1/2020, 31.01.2020 or 1:1001, but not the fraction 1/2.
bool is_date_or_code(const std::string& text) {
  constexpr std::size_t longest = 64;
  static const std::regex form(R"((\d+([-:_]\d+)+|\d+/\d+/\d+|\d+\.\d+\.\d+)( \d+:[-+:.\d]+)?)");
  return text.size() <= longest && std::regex_match(text, form);
}

std::optional<TableForm> best_form(std::string_view line, std::string_view separators) {
  std::optional<TableForm> best;
  std::vector<Cell> cells;
  for (const char separator : separators) {
    if (separator != ' ' && line.find(separator) == std::string::npos) continue;
    split_cells(line, separator, cells);
    const auto form = form_of(cells, separator);
    if (form && (!best || (best->named && !form->named))) best = form;
  }
  return best;
}

}  // namespace

std::optional<TableForm> form_of(std::span<const Cell> cells, char separator) {
  TableForm form{.separator = separator};
  form.margin = std::ranges::find_if_not(cells, &Cell::empty) - cells.begin();
  cells = cells.subspan(form.margin);
  if (cells.empty()) return std::nullopt;
  form.all_quoted = std::ranges::all_of(cells, is_quoted_as_text);
  if (!is_number(cells[0]) && !is_label(cells[0])) return std::nullopt;
  form.named = !is_number(cells[0]) || (is_quoted_as_text(cells[0]) && !form.all_quoted);
  cells = cells.subspan(form.named ? 1 : 0);
  form.width = cells.size();
  if (cells.empty() || !std::ranges::all_of(cells, is_number)) return std::nullopt;
  return form;
}

std::optional<TableForm> usual_form(std::span<const std::string> lines, std::string_view separators) {
  std::vector<TableForm> forms;
  for (const std::string& line : lines) {
    if (const auto form = best_form(line, separators)) forms.push_back(*form);
  }
  if (forms.empty()) return std::nullopt;
  // A title that ends in a number, or a header of numbers, can pass for a row; a plainer row wins the tie.
  return std::ranges::max(forms, {}, [&](const TableForm& form) {
    return std::tuple(std::ranges::count(forms, form), !form.all_quoted,
                      -static_cast<Index>(form.first_number()));
  });
}

bool is_label(const Cell& cell) {
  const std::string text = lower_case(cell.text);
  if (cell.quoted || text.starts_with('[')) return true;
  const std::size_t digit = text.find_first_of("0123456789*");
  const std::size_t letter = text.find_first_of("abcdefghijklmnopqrstuvwxyz");
  // 2nd is a name, and 2.5x is not.
  return digit == std::string::npos || letter < digit ||
         (letter != std::string::npos && text.find('.') > letter) || is_date_or_code(text);
}

bool is_faulty_row(std::span<const Cell> cells, const TableForm& form) {
  const auto is_plain_number = [&](const Cell& cell) {
    return is_number(cell) && (form.all_quoted || !is_quoted_as_text(cell));
  };
  const auto numbers = static_cast<std::size_t>(std::ranges::count_if(cells, is_plain_number));
  const auto filled = cells.size() - std::ranges::count_if(cells, &Cell::empty);
  if (cells.size() != form.cells()) return numbers > 0 && numbers == filled;
  if (cells[form.margin].empty() && numbers == filled) return form.width == 1 && !form.named;
  const Cell& first = cells[form.first_number()];
  if (form.width == 1 && !is_label(first)) return true;
  return is_plain_number(first) ? !form.named || numbers > 1 : 2 * numbers > form.width;
}

FirstColumn first_column_under(std::span<const Cell> header, const TableForm& form) {
  if (form.named || form.width < 2) return FirstColumn::data;
  if (header.size() + 1 == form.cells()) return FirstColumn::perhaps_row_numbers;
  if (header.size() != form.cells()) return FirstColumn::data;
  constexpr std::array words{"", "id", "index", "row", "name", "no", "no.", "node", "unnamed: 0"};
  const std::string corner = lower_case(header[form.margin].text);
  if (std::ranges::find(words, corner) == words.end()) return FirstColumn::data;
  const auto labels = header.subspan(form.margin + 1);
  if (!corner.empty() || !std::ranges::all_of(labels, is_number) || labels[0].quoted)
    return FirstColumn::names;
  // Unless told otherwise, pandas counts columns from 0, and people from 1.
  const Index first = parse_index(labels[0].text).value_or(-1);
  bool counting = first >= 0 && first <= 1;
  for (Index k = 0; counting && k < std::ssize(labels); ++k)
    counting = parse_index(labels[k].text) == first + k;
  return counting ? FirstColumn::names : FirstColumn::names_if_repeated;
}

}  // namespace tegula::detail
