#include "io/matrix/columns.hpp"

#include <fmt/format.h>

#include "io/matrix/entry_list.hpp"
#include "io/text/text.hpp"

namespace tegula::detail {
namespace {

// From 1, with both ends.
std::optional<std::pair<Index, Index>> range_in(std::string_view text, Index count) {
  const std::size_t dash = text.find('-');
  const std::optional<Index> first = parse_index(text.substr(0, dash));
  const std::optional<Index> last = dash == std::string::npos ? first
                                    : dash + 1 == text.size() ? count
                                                              : parse_index(text.substr(dash + 1));
  return first && last ? std::optional(std::pair{*first, *last}) : std::nullopt;
}

FileMatrix columns_of(const FileMatrix& whole, const std::vector<Index>& chosen, const ReadOptions& options) {
  FileMatrix part{whole.rows,   std::ssize(chosen),  whole.complex,
                  whole.format, whole.decimal_comma, whole.notes};
  part.sparse = whole.sparse;
  if (!whole.sparse) {
    part.values.resize(part.rows * part.columns * part.parts());
    for (Index j = 0; j < part.columns; ++j) {
      const FileMatrix column = whole.part({0, chosen[j], whole.rows, 1});
      std::ranges::copy(column.values, part.values.begin() + j * part.rows * part.parts());
    }
    return part;
  }
  part.entries.parts = whole.entries.parts;
  for (Index j = 0; j < part.columns; ++j) {
    for (const Entry& entry : whole.entries.within({0, chosen[j], whole.rows, 1}))
      keep_own(part.entries, options.own, {entry.row, j, entry.value});
  }
  return part;
}

}  // namespace

std::vector<Index> chosen_columns(const InputFile& file, const ReadOptions& options, Index count,
                                  const std::vector<std::string>& names) {
  std::vector<Index> chosen;
  for (const std::string& given : options.form.columns) {
    const std::string_view text = trimmed(given);
    const auto is_it = [&](const std::string& name) { return lower_case(name) == lower_case(text); };
    const Index named = std::ranges::count_if(names, is_it);
    const Index by_name = count - (names.end() - std::ranges::find_if(names, is_it));
    const auto range = range_in(text, count);
    const auto [first, last] = range.value_or(std::pair<Index, Index>{});
    if (first >= 1 && first <= last && last <= count) {
      if (named > 0 && first == last && by_name + 1 != first)
        file.fail(
            fmt::format("{0} is the number of one column, and the name of another; give {0}-{0} for the "
                        "first, or {1}-{1} for the second",
                        first, by_name + 1));
      require_memory(file, static_cast<double>(std::ssize(chosen) + last - first) * sizeof(Index), options);
      for (Index j = first; j <= last; ++j) chosen.push_back(j - 1);
      continue;
    }
    if (range && named == 0)
      file.fail(
          fmt::format("{} is not among its columns, which are numbered from 1 to {}", excerpt(text), count));
    if (named != 1) {
      file.fail(fmt::format(
          "{} named {}; {}", named == 0 ? "no column is" : "several columns are", excerpt(text),
          names.empty() ? "there is no header, so give numbers from 1" : "the header has " + listing(names)));
    }
    chosen.push_back(by_name);
  }
  std::vector<Index> rising = chosen;
  std::ranges::sort(rising);
  if (const auto twice = std::ranges::adjacent_find(rising); twice != rising.end())
    file.fail(fmt::format("column {} is asked for twice", *twice + 1));
  return chosen;
}

FileMatrix with_columns(InputFile& file, const ReadOptions& options,
                        const std::function<FileMatrix(InputFile&, const ReadOptions&)>& read) {
  if (options.form.columns.empty()) return read(file, options);
  ReadOptions all = options;
  all.form.columns.clear();
  all.own = {};
  all.scratch.reset();
  const FileMatrix whole = read(file, all);
  const std::vector<Index> chosen = chosen_columns(file, options, whole.columns);
  if (!whole.sparse)
    require_memory(
        file, static_cast<double>(whole.rows * std::ssize(chosen) * whole.parts()) * sizeof(double), options);
  return columns_of(whole, chosen, options);
}

}  // namespace tegula::detail
