#include <fmt/format.h>

#include <algorithm>

#include "tegula/text.hpp"
#include "traces/report/report.hpp"

namespace tegula::detail {
namespace {

// In UTF-8 characters.
std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return byte >> 6U != 2; });
}

std::string laid_out(Table table) {
  table.rows.insert(table.rows.begin(), table.heads);
  std::vector<std::size_t> widths(table.heads.size());
  for (const auto& row : table.rows) {
    for (std::size_t k = 0; k < row.size(); ++k) widths[k] = std::max(widths[k], width_of(row[k]));
  }
  std::string text = fmt::format("\n{}\n", table.title);
  for (const auto& row : table.rows) {
    std::string line;
    for (std::size_t k = 0; k < row.size(); ++k) {
      const std::string padding(widths[k] - width_of(row[k]), ' ');
      line += fmt::format("  {}{}{}", k == 0 ? "" : padding, printable(row[k]), k == 0 ? padding : "");
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace

std::string report_text(const Study& study, const Study* other) {
  std::string text = fmt::format(
      "{}: {} on {} of {}\n", printable(study.name), format_count(study.trace.tasks.size(), "task"),
      format_count(study.trace.workers.size(), "worker"), format_count(study.trace.ranks.size(), "rank"));
  if (const auto n = study.trace.fact("n"))
    text +=
        printable(fmt::format("n = {}, in tiles of {}", *n, study.trace.fact("tile").value_or("?"))) + '\n';
  for (Table& table : tables_of(study)) text += laid_out(std::move(table));
  if (other != nullptr) text += laid_out(comparison_of(study, *other));
  return fmt::format("{}\n{}\n", text, printable(verdict_of(study)));
}

}  // namespace tegula::detail
