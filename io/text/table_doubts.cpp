#include "io/text/table_doubts.hpp"

#include <fmt/format.h>

#include <set>

#include "io/text/text.hpp"

namespace tegula::detail {
namespace {

// Points have at most three, beside a column that counts.
constexpr std::size_t watched_columns = 4;

bool is_integer(Complex value) { return value == std::floor(value.real()); }

// 1 +2i, as printf writes a complex number.
bool could_be_parts(const Sighting& row) {
  const std::vector<std::string_view> words = words_in(row.text);
  for (std::size_t j = 0; j + 1 < words.size(); j += 2) {
    if (!parse_real(words[j]) || words[j + 1].find_first_of("+-") != 0 || parse_real(words[j + 1]) ||
        parse_complex(words[j + 1]).value_or(1).real() != 0)
      return false;
  }
  return words.size() % 2 == 0;
}

// 1 500,5, as many countries write 1500.5.
bool could_be_thousands(const Sighting& row) {
  const std::string_view text = trimmed(row.text);
  std::string_view whole = text.substr(0, text.find(','));
  if (whole.starts_with('-')) whole.remove_prefix(1);
  for (std::size_t k = 0; k < whole.size(); ++k) {
    if ((whole.size() - k) % 4 == 0 ? whole[k] != ' ' : whole[k] < '0' || whole[k] > '9') return false;
  }
  return whole.size() > 4 && whole[0] != '0' && text.rfind(' ') < text.find(',');
}

}  // namespace

void DecimalMarks::note_line(std::string_view text, Index line) {
  all_have_lone_comma = all_have_lone_comma && std::ranges::count(text, ',') == 1;
  if (!all_have_lone_comma) return;
  // A row's name may stand before it.
  std::vector<Cell> words;
  split_cells(text, ' ', words);
  all_have_lone_comma = !words.empty() && words.back().has_decimal_comma() && words.back().number();
  if (!all_have_lone_comma) return;
  text = trimmed(text);
  const std::string_view fraction = text.substr(text.find(',') + 1);
  if (!lone_comma) lone_comma = {line, std::string(text)};
  if (!leading_zero && fraction.size() > 1 && fraction[0] == '0') leading_zero = {line, std::string(text)};
}

void DecimalMarks::note_cell(const Cell& cell, char separator, Index line) {
  if (cell.has_decimal_comma()) {
    if (!comma) comma = {line, std::string(cell.text)};
    if (separator == ';' || !cell.could_group_thousands(',')) has_decimal_comma = true;
  } else if (points_could_group && cell.text.find('.') != std::string::npos) {
    if (!point) point = {line, std::string(cell.text)};
    points_could_group = cell.could_group_thousands('.');
  }
}

void DecimalMarks::note_other_cells(std::span<const Cell> cells, Index line) {
  for (const Cell& cell : cells) {
    if (!comma_beside && points_could_group && cell.has_decimal_comma() && !cell.could_group_thousands(',') &&
        cell.number())
      comma_beside = {line, std::string(cell.text)};
  }
}

void DecimalMarks::add(DecimalMarks later, Index lines_before) {
  for (const auto sighting : {&DecimalMarks::lone_comma, &DecimalMarks::leading_zero, &DecimalMarks::comma,
                              &DecimalMarks::point, &DecimalMarks::comma_beside}) {
    std::optional<Sighting>& seen = later.*sighting;
    if (!(this->*sighting) && seen) this->*sighting = {lines_before + seen->line, std::move(seen->text)};
  }
  all_have_lone_comma = all_have_lone_comma && later.all_have_lone_comma;
  points_could_group = points_could_group && later.points_could_group;
  has_decimal_comma = has_decimal_comma || later.has_decimal_comma;
}

void DecimalMarks::check(const InputFile& file, const TableHead& head, Index rows,
                         const ReadOptions& options) const {
  const DecimalMark mark = options.form.decimal;
  const auto refuse = [&](const Sighting& seen, const std::string& cause) {
    file.fail_at(seen.line, excerpt(seen.text) + cause);
  };
  if (comma && point)
    refuse(
        *comma,
        fmt::format(
            " has a comma, but {} on line {} has a point; use one decimal mark and no thousands separators",
            excerpt(point->text), point->line));
  if (comma && mark == DecimalMark::point)
    refuse(*comma, " has a comma, but the decimal mark is to be a point; remove any thousands separators");
  if (point && mark == DecimalMark::comma)
    refuse(*point, " has a point, but the decimal mark is to be a comma; remove any thousands separators");
  if (mark != DecimalMark::automatic) return;
  if (point && points_could_group && comma_beside)
    refuse(*point,
           fmt::format(" could have a thousands separator, since {} on line {} has a decimal comma; remove "
                       "the separators, or give {}",
                       excerpt(comma_beside->text), comma_beside->line, options.setting("decimal", "point")));
  const std::string as_comma = options.setting("decimal", "comma");
  if (comma && !has_decimal_comma && !options.decimal_comma)
    refuse(
        *comma,
        fmt::format(" could have a decimal comma or a thousands separator; give {}, or remove the separators",
                    as_comma));
  if (head.separator != ',' || !all_have_lone_comma || !lone_comma || head.has_header ||
      options.role == Role::square || !options.form.columns.empty())
    return;
  if (leading_zero || head.above || head.names || (options.role == Role::vectors && rows == options.rows))
    refuse(
        leading_zero.value_or(*lone_comma),
        fmt::format(" could be {} or one with a decimal comma; give {} for two, or {} for one",
                    head.names ? "two cells" : "two numbers", options.setting("decimal", "point"), as_comma));
}

void TableOutline::add(std::span<const Complex> row) {
  const auto watched = row.first(std::min(row.size(), watched_columns));
  if (rows_ == 0) {
    first_row_.assign(row.begin(), row.end());
    counts_up_.assign(watched.size(), true);
  }
  if (rows_ == 1) second_row_.assign(watched.begin(), watched.end());
  for (std::size_t j = 0; j < watched.size(); ++j) {
    has_fraction_ = has_fraction_ || !is_integer(row[j]);
    if (rows_ > 1) counts_up_[j] = counts_up_[j] && row[j] == last_row_[j] + 1.0;
    if (j > 1) continue;
    starts_with_indices_ = starts_with_indices_ && is_integer(row[j]) && row[j].real() >= 0;
    has_zero_index_ = has_zero_index_ || row[j] == 0.0;
  }
  last_row_.assign(watched.begin(), watched.end());
  ++rows_;
}

void TableOutline::check(const InputFile& file, const TableHead& head, const FileMatrix& table,
                         const ReadOptions& options) const {
  const FileForm& form = options.form;
  if (head.may_have_row_numbers && head.above)
    file.fail_at(
        head.above->line,
        fmt::format(
            "this could be a title, or a header that leaves out a first column of row numbers; give {} "
            "to take all columns, or {}",
            options.setting("columns", "1-"), options.setting("columns", "2-")));
  if (options.role == Role::vectors && form.columns.empty() && std::ranges::all_of(head.rows, could_be_parts))
    file.fail_at(head.rows[0].line,
                 fmt::format("real and imaginary columns alternate, so each two could be one complex number; "
                             "write them as 1+2i, or give {} to keep them apart",
                             options.setting("columns", "1-")));
  if (options.role != Role::square && form.columns.empty() && table.decimal_comma && !head.has_header &&
      std::ranges::all_of(head.rows, could_be_thousands))
    file.fail_at(head.rows[0].line,
                 fmt::format("{} could be one number with spaces between its thousands; remove those, or "
                             "give {} for several columns",
                             excerpt(head.rows[0].text), options.setting("columns", "1-")));
  if (form.format == FileFormat::automatic && form.columns.empty()) check_triplets(file, table, options);
  if (options.role == Role::points || options.role == Role::rectangular) check_first_row(file, head, options);
  if (options.role == Role::points) check_points(file, head, options);
  // A smaller one would leave too little of a matrix.
  constexpr Index least_order = 3;
  if (options.role != Role::square || form.header || head.has_header || head.names ||
      rows_ != table.columns || rows_ < least_order)
    return;
  const Complex corner = first_row_[0];
  bool has_labels = counts_up_[0] && is_integer(second_row_[0]) &&
                    (corner == 0.0 || (corner + 1.0 == first_row_[1] && corner + 1.0 == second_row_[0]));
  for (std::size_t j = 2; j < first_row_.size(); ++j)
    has_labels = has_labels && first_row_[j] == first_row_[j - 1] + 1.0;
  if (has_labels)
    file.fail_at(head.rows[0].line,
                 fmt::format("the first row and the first column count up, so they could be labels or "
                             "entries; give {} {} for labels, or {}",
                             options.setting("header", "yes"), options.setting("columns", "2-"),
                             options.setting("header", "no")));
}

void TableOutline::check_triplets(const InputFile& file, const FileMatrix& table,
                                  const ReadOptions& options) const {
  if (table.columns != 3 || !starts_with_indices_ || rows_ == 3) return;
  const std::string as_triplets = options.setting("format", has_zero_index_ ? "triplets0" : "triplets");
  // One row more could also be a header, which the message about the shape names too.
  if (options.role == Role::square || (options.role == Role::vectors && rows_ != options.rows && rows_ > 1)) {
    file.fail(fmt::format(
        "as a table it is {} x 3, which is not {}; if each line is a row, a column and a value, give {}{}{}",
        rows_, options.role == Role::square ? "square" : "of the matrix's length", as_triplets,
        rows_ == (options.role == Role::square ? 3 : options.rows) + 1
            ? ", and if the first is a header, " + options.setting("header", "yes")
            : "",
        options.role == Role::square ? "; for a fit, use " + options.call_for_fits() : ""));
  }
  if (options.role != Role::vectors || rows_ != options.rows) return;
  std::set<std::pair<double, double>> places;
  const auto last = static_cast<double>(rows_ - (has_zero_index_ ? 1 : 0));
  for (Index k = 0; k < rows_; ++k) {
    const auto [place, is_new] = places.emplace(table(k, 0).real(), table(k, 1).real());
    if (!is_new || std::max(place->first, place->second) > last) return;
  }
  file.fail(
      fmt::format("these could be three columns, or each line a row, a column and a value; give {} or {}",
                  options.setting("format", "table"), as_triplets));
}

bool TableOutline::starts_with_labels(const TableHead& head, const ReadOptions& options) const {
  std::vector<Cell> cells;
  split_cells(head.rows[0].text, head.separator, cells);
  Index label = 0;
  return has_fraction_ && !options.form.header && !head.has_header &&
         std::ranges::all_of(cells, [&](const Cell& cell) { return parse_index(cell.text) == label++; });
}

bool TableOutline::starts_with_count() const { return rows_ > 2 && first_row_.size() > 1 && counts_up(0); }

bool TableOutline::counts_up(std::size_t j) const {
  return counts_up_[j] && is_integer(first_row_[j]) && second_row_[j] == first_row_[j] + 1.0;
}

void TableOutline::check_first_row(const InputFile& file, const TableHead& head,
                                   const ReadOptions& options) const {
  // Points on a line often start at 0.
  if (rows_ > 1 && head.cells > 1 && starts_with_labels(head, options))
    file.fail_at(head.rows[0].line,
                 fmt::format("{} could be {}, or a header as pandas writes it; give {} or {}",
                             excerpt(head.rows[0].text), options.role == Role::points ? "a point" : "a row",
                             options.setting("header", "no"), options.setting("header", "yes")));
}

void TableOutline::check_points(const InputFile& file, const TableHead& head,
                                const ReadOptions& options) const {
  if (!has_fraction_ || rows_ < 2) return;
  for (std::size_t j = 0; j < counts_up_.size() && options.form.columns.empty(); ++j) {
    if (!counts_up(j)) continue;
    std::vector<Index> all;
    for (const Index column : head.columns) all.push_back(column + 1);
    std::vector<Index> others = all;
    std::erase(others, all[j]);
    const auto taking = [&](const std::vector<Index>& columns) {
      return options.setting("columns", fmt::to_string(fmt::join(columns, ",")));
    };
    file.fail(
        fmt::format("column {} counts up, so it could be a coordinate or the points' numbers; give {} to "
                    "take it, or {} to leave it out",
                    all[j], taking(all), taking(others)));
  }
}

}  // namespace tegula::detail
