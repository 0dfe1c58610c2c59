#include "io/text/table_form.hpp"

#include <map>
#include <regex>
#include <tuple>

#include "io/text/text.hpp"

namespace tegula::detail {
namespace {

// 2020-01-31 12:00:00, 31/1/2020, 31.01.2020 or 1:1001, but not the fraction 1/2.
bool is_date_or_code(const std::string& text) {
  constexpr std::size_t longest = 64;
  static const std::regex form(R"((\d+([-:_]\d+)+|\d+/\d+/\d+|\d+\.\d+\.\d+)( \d+:[-+:.\d]+)?)");
  return text.size() <= longest && std::regex_match(text, form);
}

bool is_text(const Cell& cell) {
  const std::string text = lower_case(cell.text);
  if (cell.quoted || text.starts_with('[')) return true;
  const std::size_t digit = text.find_first_of("0123456789*");
  const std::size_t letter = text.find_first_of("abcdefghijklmnopqrstuvwxyz");
  // 2nd is a name, and 2.5x is not.
  return digit == std::string::npos || letter < digit ||
         (letter != std::string::npos && text.find('.') > letter) || is_date_or_code(text);
}

// By the separator that leaves the fewest odd cells, and then the least text.
std::optional<TableForm> form_of(std::string_view line, std::string_view separators) {
  std::optional<TableForm> best;
  std::pair<Index, Index> least;
  std::vector<Cell> cells;
  for (const char separator : separators) {
    if (separator != ' ' && line.find(separator) == std::string::npos) continue;
    split_cells(line, separator, cells);
    TableForm form{separator, std::vector<CellKind>(cells.size())};
    std::ranges::transform(cells, form.kinds.begin(), kind_of);
    const auto is_unsplit = [](const Cell& cell) {
      return !cell.quoted && cell.text.find_first_of(";\t") != std::string::npos;
    };
    const std::pair<Index, Index> faults{
        form.count(CellKind::bad_number) + std::ranges::count_if(cells, is_unsplit),
        form.count(CellKind::text)};
    if (form.count(CellKind::number) + form.count(CellKind::quoted_number) > 0 && (!best || faults < least))
      std::tie(best, least) = std::pair{std::move(form), faults};
  }
  return best;
}

}  // namespace

CellKind kind_of(const Cell& cell) {
  if (cell.empty()) return CellKind::empty;
  if (!cell.number()) return is_text(cell) ? CellKind::text : CellKind::bad_number;
  return cell.quoted && cell.text.find(',') == std::string::npos ? CellKind::quoted_number : CellKind::number;
}

std::optional<TableForm> usual_form(std::span<const std::string> lines, std::string_view separators) {
  std::vector<TableForm> forms;
  std::map<TableForm, Index> counts;
  for (const std::string& line : lines) {
    if (const auto form = form_of(line, separators)) ++counts[forms.emplace_back(*form)];
  }
  if (forms.empty()) return std::nullopt;
  // A title that ends in a number, or a header of numbers, can pass for a row; a plainer row wins the tie.
  return std::ranges::max(forms, {}, [&](const TableForm& form) {
    return std::tuple(counts[form], form.count(CellKind::number) > 0,
                      form.count(CellKind::number) - std::ssize(form.kinds));
  });
}

}  // namespace tegula::detail
