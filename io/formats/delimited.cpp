// Tables, and triplets, which are a table of their own.

#include <fmt/format.h>

#include <limits>

#include "io/matrix/entry_list.hpp"
#include "io/matrix/value_list.hpp"
#include "io/text/pieces.hpp"
#include "io/text/table_doubts.hpp"
#include "io/text/text.hpp"

namespace tegula::detail {
namespace {

class TableReader {
 public:
  TableReader(InputFile& file, const ReadOptions& options) : file_(file), options_(options) {}

  FileMatrix read() {
    Rows first;
    std::vector<Cell> cells;
    for (const auto& [line, text] : head_.rows) parse_row(text, line, cells, first);
    for (const auto& [line, text] : head_.skipped) skip(text, line, first);
    take(first, 0);
    const auto parse = [&](InputFile& piece, Index /*before*/) {
      Rows rows;
      std::vector<Cell> own;
      const std::function on_skipped = [&](std::string_view text) { skip(text, piece.line_number(), rows); };
      while (const auto line = next_filled_line(piece, on_skipped))
        parse_row(*line, piece.line_number(), own, rows);
      return rows;
    };
    Index lines_before = file_.line_number();
    parse_in_pieces(file_, options_.threads, std::numeric_limits<Index>::max(), parse,
                    [&](const Rows& rows) { take(rows, std::exchange(lines_before, file_.line_number())); });
    marks_.check(file_, head_, matrix_.rows, options_);
    matrix_.decimal_comma = marks_.has_decimal_comma || options_.form.decimal == DecimalMark::comma;
    outline_.check(file_, head_, matrix_, options_);
    matrix_.may_start_with_header = outline_.starts_with_labels(head_, options_);
    if (head_.above)
      matrix_.notes.push_back(fmt::format("line {}, {}, is taken as a title or header", head_.above->line,
                                          excerpt(head_.above->text)));
    if (head_.names) matrix_.notes.emplace_back("the first column is taken as row names");
    matrix_.column_names = head_.column_names;
    if (const auto& empty = matrix_.empty_rows;
        options_.role == Role::points && !empty.empty() && head_line() + empty[0] < last_line_)
      matrix_.notes.push_back(fmt::format(
          "line {} is an empty row; such rows are left out, and get no result", head_line() + empty[0]));
    // A trend looks the same, and is too common to be refused.
    if (options_.role == Role::rectangular && options_.form.columns.empty() && outline_.starts_with_count())
      matrix_.notes.push_back(fmt::format(
          "column {} counts up, and is taken as data; if it only numbers the rows, give {}",
          head_.columns[0] + 1, options_.setting("columns", fmt::format("{}-", head_.columns[0] + 2))));
    list_.finish();
    return std::move(matrix_);
  }

  /// The rows and the columns that a line above announces.
  [[nodiscard]] std::optional<std::pair<Index, Index>> sizes() const {
    if (!head_.sizes) return std::nullopt;
    std::vector<Cell> cells;
    split_cells(head_.sizes->text, head_.separator, cells);
    return std::pair{parse_index(cells.front().text).value_or(0), parse_index(cells.back().text).value_or(0)};
  }

  // Fortran programs often write the sizes first. Other numbers there are a short row.
  void require_sizes(Index rows, Index columns) const {
    if (head_.sizes && sizes() != std::pair{rows, columns})
      fail_as_ragged(head_.sizes->text, head_.sizes->line);
  }

 private:
  struct Rows {
    Index count = 0;
    std::vector<Complex> values;
    /// The names that are numbers, with their lines.
    std::vector<std::pair<double, Index>> names;
    DecimalMarks marks;
    std::vector<Index> empty_lines;
    Index last_line = 0;
  };

  [[nodiscard]] Index head_line() const {
    return head_.has_header && head_.above ? head_.above->line : head_.rows[0].line - 1;
  }

  // For the first row, which may be a title or a header that has a number in it.
  [[nodiscard]] std::string hint_for(Index line, bool has_shape) const {
    if (line != head_.rows[0].line || head_.rows.size() == 1 || options_.form.header) return "";
    return has_shape && !head_.has_header
               ? fmt::format("; if this line is a header, give {}", options_.setting("header", "yes"))
               : "; if this line is a title, start it with #";
  }

  [[noreturn]] void fail_as_ragged(std::string_view text, Index line) const {
    std::vector<Cell> cells;
    split_cells(text, head_.separator, cells);
    if (std::ranges::count(text, '"') % 2 == 1)
      file_.fail_at(line,
                    "a quote is not closed, and a cell cannot go on in the next line: " + excerpt(text));
    const bool may_have_decimals = head_.separator == ','
                                       ? head_.cells == 2 && cells.size() == 1 && cells[0].number()
                                       : head_.cells == 1 && text.find(',') != std::string::npos;
    file_.fail_at(line, fmt::format("this row has {}, but others have {}: {}{}",
                                    format_count(cells.size(), "cell"), head_.cells, excerpt(text),
                                    may_have_decimals ? "; if the commas are decimal marks, give " +
                                                            options_.setting("decimal", "comma")
                                                      : hint_for(line, false)));
  }

  // A row of missing values keeps its separators.
  void skip(std::string_view text, Index line, Rows& rows) const {
    if (is_comment(text)) return require_no_row(text, line);
    if (head_.cells == 1 || (head_.separator != ' ' && text.find(head_.separator) != std::string::npos))
      rows.empty_lines.push_back(line);
  }

  // Colours and part numbers start with #.
  void require_no_row(std::string_view comment, Index line) const {
    if (!head_.has_labels || trimmed(comment).find_first_of(" \t") == 1) return;
    std::vector<Cell> cells;
    split_cells(comment, head_.separator, cells);
    const auto has_number = [&](Index k) { return k < std::ssize(cells) && cells[k].number(); };
    if (std::ssize(cells) <= head_.cells && std::ranges::all_of(head_.columns, has_number))
      file_.fail_at(line,
                    fmt::format("this could be a comment, or the row named {}; put a space after its first "
                                "character if it is a comment, or else that name in quotes",
                                excerpt(cells[0].text)));
  }

  // Under a header, a first row whose cell is missing, or is like the next row's, is no title.
  [[nodiscard]] bool is_usual(const Cell& cell, Index k) const {
    if (!head_.has_header || head_.rows.size() == 1) return false;
    std::vector<Cell> next;
    split_cells(head_.rows[1].text, head_.separator, next);
    return cell.empty() || k >= std::ssize(next) || !next[k].number();
  }

  void parse_row(std::string_view text, Index line, std::vector<Cell>& cells, Rows& rows) const {
    split_cells(text, head_.separator, cells);
    const bool are_chosen = !options_.form.columns.empty();
    // Empty cells at the end are not counted, and only a separator shows that those of a row are missing
    // there.
    if (are_chosen && head_.separator != ' ' && std::ssize(cells) < head_.cells &&
        std::ranges::count(text, head_.separator) >= head_.cells - 1)
      cells.resize(head_.cells);
    if (std::ssize(cells) != head_.cells) fail_as_ragged(text, line);
    for (Index k = 0; !are_chosen && k < head_.names.value_or(head_.columns[0]); ++k) {
      if (!cells[k].empty()) file_.fail_at(line, fmt::format("cell {} is empty in other rows", k + 1));
    }
    if (const auto name = head_.names ? parse_real(cells[*head_.names].text) : std::nullopt)
      rows.names.emplace_back(*name, line);
    for (const Index k : head_.columns) {
      const std::optional<Complex> number = cells[k].number();
      if (!number)
        file_.fail_at(line, (cells[k].empty() ? fmt::format("cell {} is empty", k + 1)
                                              : excerpt(cells[k].text) + " is not a number") +
                                (is_usual(cells[k], k) ? "" : hint_for(line, true)));
      rows.values.push_back(require_finite(file_, line, cells[k].text, number));
      rows.marks.note_cell(cells[k], head_.separator, line);
    }
    if (are_chosen && head_.separator != ',') rows.marks.note_other_cells(cells, line);
    rows.marks.note_line(text, line);
    rows.last_line = line;
    ++rows.count;
  }

  void take(const Rows& rows, Index lines_before) {
    marks_.add(rows.marks, lines_before);
    for (const Index line : rows.empty_lines) {
      if (lines_before + line > head_line()) matrix_.empty_rows.push_back(lines_before + line - head_line());
    }
    if (rows.count > 0) last_line_ = lines_before + rows.last_line;
    for (const auto& [name, line] : rows.names) {
      if (const double before = std::exchange(last_name_, name); !(name > before))
        file_.fail_at(
            lines_before + line,
            fmt::format("the row numbered {} follows that numbered {}, so either the numbers or the lines "
                        "could give the order; "
                        "sort the file, or give {} to take the lines as they stand",
                        name, before, options_.setting("columns", fmt::format("{}-", head_.columns[0] + 1))));
    }
    for (Index i = 0; i < rows.count; ++i) {
      const auto row = std::span(rows.values).subspan(i * matrix_.columns, matrix_.columns);
      for (const Complex value : row) matrix_.append(value);
      outline_.add(row);
      ++matrix_.rows;
      list_.expect(static_cast<double>(matrix_.rows * matrix_.columns * matrix_.parts()), false);
      list_.pass_on();
    }
  }

  InputFile& file_;
  const ReadOptions& options_;
  TableHead head_ = read_head(file_, options_);
  DecimalMarks marks_;
  TableOutline outline_;
  Index last_line_ = 0;
  double last_name_ = -HUGE_VAL;
  FileMatrix matrix_{.columns = std::ssize(head_.columns), .format = "delimited text", .by_rows = true};
  ValueList list_{file_, matrix_, options_};
};

// The rows and the columns that the entries from `first` on need.
std::pair<double, double> extent_of(const FileMatrix& table, Index first, Index base) {
  std::pair<double, double> extent;
  for (Index k = first; k < table.rows; ++k) {
    extent.first = std::max(extent.first, table(k, 0).real() + 1 - static_cast<double>(base));
    extent.second = std::max(extent.second, table(k, 1).real() + 1 - static_cast<double>(base));
  }
  return extent;
}

// A first line of whole numbers within which all later entries lie may be an entry only if it miscounts them.
bool starts_with_sizes(const InputFile& file, const FileMatrix& table, Index base,
                       const ReadOptions& options) {
  if (options.form.header || table.rows < 2 || table.columns != 3) return false;
  const auto [rows, columns] = extent_of(table, 1, base);
  const double count = table(0, 2).real();
  if (table(0, 0).real() < rows || table(0, 1).real() < columns || table(0, 2) != std::floor(count) ||
      count < 1)
    return false;
  if (count == static_cast<double>(table.rows - 1)) return true;
  file.fail(
      fmt::format("the first triplet could also be the sizes, but then {} entries are announced and {} "
                  "follow; give {} if it is an entry",
                  count, table.rows - 1, options.setting("header", "no")));
}

}  // namespace

FileMatrix read_delimited(InputFile& file, const ReadOptions& options) {
  TableReader reader(file, options);
  FileMatrix table = reader.read();
  reader.require_sizes(table.rows, table.columns);
  return table;
}

FileMatrix read_triplets(InputFile& file, const ReadOptions& options, Index base,
                         std::optional<std::array<Index, 3>> sizes) {
  const ReadOptions for_table = options.for_part(options.form);
  TableReader reader(file, for_table);
  const FileMatrix table = reader.read();
  if (table.columns != 3 && table.columns != 4)
    file.fail(fmt::format(
        "a triplet is a row, a column and a value, which may have two parts, but these lines have {}",
        format_count(table.columns, "number")));
  if (sizes && (*sizes)[2] != table.rows) fail_as_truncated(file, "entries", table.rows, (*sizes)[2]);
  const Index first = !sizes && !reader.sizes() && starts_with_sizes(file, table, base, options) ? 1 : 0;
  auto [rows, columns] =
      first == 1 ? std::pair{table(0, 0).real(), table(0, 1).real()} : extent_of(table, 0, base);
  if (const auto announced = sizes ? std::optional(std::pair{(*sizes)[0], (*sizes)[1]}) : reader.sizes()) {
    std::tie(rows, columns) = *announced;
  } else if (first == 0) {
    // A vector may end in zeros.
    rows = std::max(rows, options.role == Role::square ? columns : static_cast<double>(options.rows));
    if (options.role == Role::square) columns = rows;
  }
  ListOfNumbers list(file, {rows, columns}, table.rows - first, table.complex || table.columns == 4, options);
  for (Index k = first; k < table.rows; ++k) {
    if (table(k, 0).imag() != 0 || table(k, 1).imag() != 0)
      file.fail(fmt::format("entry {} has a complex index", k + 1 - first));
    list.add(table(k, 0).real(), table(k, 1).real(),
             table(k, 2) + (table.columns == 4 ? Complex(0, 1) * table(k, 3) : 0), base);
  }
  FileMatrix matrix = list.finish("triplets");
  matrix.notes = table.notes;
  matrix.decimal_comma = table.decimal_comma;
  return matrix;
}

void write_delimited(OutputFile& file, const FileMatrix& matrix, char separator) {
  matrix.for_each_part(true, {}, [&](const Window& /*window*/, const FileMatrix& part) {
    for (Index i = 0; i < part.rows; ++i) {
      for (Index j = 0; j < part.columns; ++j)
        file.write(format_number(part(i, j), part.complex) + (j + 1 < part.columns ? separator : '\n'));
    }
  });
}

}  // namespace tegula::detail
