#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "io/formats/formats.hpp"
#include "io/matrix/value_list.hpp"
#include "io/text/pieces.hpp"
#include "io/text/table_form.hpp"
#include "io/text/text.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {
namespace {

// The lines from which the table's form is found. Titles and headers must be fewer than the rows among them.
constexpr std::size_t sampled_lines = 64;

bool is_comment(std::string_view line) {
  line = trimmed(line);
  // A spreadsheet's #N/A is a value.
  return line.find_first_of("#%!") == 0 && !Cell{line.substr(0, line.find_first_of(",; \t"))}.number();
}

// Without a comment at its end. pandas writes a lone missing value as "", so that is no blank line.
std::optional<std::string_view> next_filled_line(InputFile& file) {
  while (auto line = file.next_line()) {
    if (*line != "\"\"" && (line->find_first_not_of(",; \t\"\x1A") == std::string::npos || is_comment(*line)))
      continue;
    const std::size_t comment = line->find(" # ");
    return line->substr(0, comment != std::string::npos && line->find('"', comment) == std::string::npos
                               ? comment
                               : line->size());
  }
  return std::nullopt;
}

class DelimitedReader {
 public:
  DelimitedReader(InputFile& file, const ReadOptions& options) : file_(file), options_(options) {
    matrix_.format = "delimited text";
    matrix_.by_rows = true;
  }

  FileMatrix read() {
    std::vector<std::string> sample;
    std::vector<Index> line_numbers;
    for (std::optional<std::string_view> line;
         sample.size() < sampled_lines && (line = next_filled_line(file_));) {
      sample.emplace_back(*line);
      line_numbers.push_back(file_.line_number());
    }
    if (sample.empty()) file_.fail("the file holds no numbers");
    auto form = options_.decimal_comma ? usual_form(sample, ";\t ") : std::nullopt;
    if (!form) form = usual_form(sample, ";\t, ");
    if (!form)
      file_.fail_at(line_numbers.back(),
                    "no line is a row of numbers; this one is " + excerpt(sample.back()));
    form_ = *form;
    for (std::size_t k = 0; k < sample.size(); ++k) read_line(sample[k], line_numbers[k]);
    read_rest();
    matrix_.columns = static_cast<Index>(form_.width);
    check_decimal_marks();
    matrix_.decimal_comma = marks_.has_decimal_comma;
    if (header_)
      matrix_.notes.push_back(
          fmt::format("line {}, {}, is taken as a title or header", header_->line, excerpt(header_->text)));
    const Index margin = first_column_holds_names() ? 1 : 0;
    if (margin > 0) matrix_.notes.emplace_back("the first column is taken as row names");
    matrix_.columns -= margin;
    check_size_line();
    list_.finish(Symmetry::general, margin);
    return std::move(matrix_);
  }

 private:
  /// A line or a cell, for a message.
  struct Sighting {
    Index line = 0;
    std::string text;
  };

  /// The first signs of how numbers are written.
  struct Marks {
    std::optional<Sighting> lone_comma;
    bool could_be_one_column = true;
    std::optional<Sighting> comma;
    std::optional<Sighting> point;
    bool has_decimal_comma = false;

    /// `later` counts its lines after so many.
    void add(Marks later, Index lines_before) {
      for (const auto sighting : {&Marks::lone_comma, &Marks::comma, &Marks::point}) {
        std::optional<Sighting>& seen = later.*sighting;
        if (!(this->*sighting) && seen) this->*sighting = {lines_before + seen->line, std::move(seen->text)};
      }
      could_be_one_column = could_be_one_column && later.could_be_one_column;
      has_decimal_comma = has_decimal_comma || later.has_decimal_comma;
    }
  };

  struct Rows {
    Index count = 0;
    std::vector<Complex> values;
    Marks marks;
  };

  void read_rest() {
    const auto parse = [&](InputFile& piece, Index /*before*/) {
      Rows rows;
      std::vector<Cell> cells;
      while (const auto line = next_filled_line(piece)) {
        split_cells(*line, form_.separator, cells);
        parse_row(*line, piece.line_number(), cells, rows);
      }
      return rows;
    };
    Index lines_before = file_.line_number();
    parse_in_pieces(file_, options_.threads, std::numeric_limits<Index>::max(), parse, [&](Rows&& rows) {
      take(std::move(rows), std::exchange(lines_before, file_.line_number()));
    });
  }

  void read_line(std::string_view text, Index line) {
    split_cells(text, form_.separator, cells_);
    if (matrix_.rows == 0 && form_of(cells_, form_.separator) != form_) {
      const bool sizes = !cells_.empty() && cells_.size() <= 2 && cells_.size() != form_.cells() && !sizes_ &&
                         std::ranges::all_of(
                             cells_, [](const Cell& cell) { return !cell.quoted && parse_index(cell.text); });
      if (sizes) {
        sizes_ = {line, std::string(text)};
        return;
      }
      if (!is_faulty_row(cells_, form_)) {
        header_ = {line, std::string(text)};
        first_column_ = first_column_under(cells_, form_);
        return;
      }
    }
    Rows row;
    parse_row(text, line, cells_, row);
    take(std::move(row), 0);
  }

  void parse_row(std::string_view text, Index line, const std::vector<Cell>& cells, Rows& rows) const {
    if (cells.size() != form_.cells()) fail_as_ragged({line, std::string(text)});
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (k < form_.margin && !cells[k].empty())
        file_.fail_at(line, fmt::format("cell {} is empty in other rows", k + 1));
      if (k < form_.first_number()) continue;
      if (cells[k].empty()) file_.fail_at(line, fmt::format("cell {} is empty", k + 1));
      rows.values.push_back(require_finite(file_, line, cells[k].text, cells[k].number()));
      note_decimal_mark(cells[k], line, rows.marks);
    }
    note_lone_comma(text, line, rows.marks);
    ++rows.count;
  }

  void take(Rows rows, Index lines_before) {
    marks_.add(std::move(rows.marks), lines_before);
    for (Index i = 0; i < rows.count; ++i) {
      const auto row = std::span(rows.values).subspan(i * form_.width, form_.width);
      for (const Complex value : row) matrix_.append(value);
      if (first_column_ != FirstColumn::data) first_cells_.push_back(row[0]);
      ++matrix_.rows;
      list_.expect(static_cast<double>(matrix_.rows * static_cast<Index>(form_.width) * matrix_.parts()),
                   false);
      list_.pass_on();
    }
  }

  [[noreturn]] void fail_as_ragged(const Sighting& row) const {
    std::vector<Cell> cells;
    split_cells(row.text, form_.separator, cells);
    file_.fail_at(row.line,
                  fmt::format("this row has {}, but others have {}: {}", format_count(cells.size(), "cell"),
                              form_.cells(), excerpt(row.text)));
  }

  // Fortran programs often write the sizes first. Other numbers there are a short row.
  void check_size_line() {
    if (!sizes_) return;
    split_cells(sizes_->text, form_.separator, cells_);
    if (parse_index(cells_.front().text) != matrix_.rows ||
        parse_index(cells_.back().text) != matrix_.columns)
      fail_as_ragged(*sizes_);
  }

  // A column with decimal commas is also a table of two columns. A leading zero, or a header of one cell,
  // is too much in its favour to read it as two.
  void note_lone_comma(std::string_view text, Index line, Marks& marks) const {
    const std::size_t comma = text.find(',');
    const std::string_view fraction = text.substr(comma + 1);
    if (form_.separator != ',' || options_.square || !parse_index(text.substr(0, comma)) ||
        fraction.find_first_not_of("0123456789") != std::string::npos) {
      marks.could_be_one_column = false;
    } else if (!marks.lone_comma && ((fraction.size() > 1 && fraction[0] == '0') ||
                                     first_column_ == FirstColumn::perhaps_row_numbers)) {
      marks.lone_comma = {line, std::string(text)};
    }
  }

  void note_decimal_mark(const Cell& cell, Index line, Marks& marks) const {
    if (cell.has_decimal_comma()) {
      if (!marks.comma) marks.comma = {line, std::string(cell.text)};
      if (form_.separator == ';' || !cell.could_group_thousands()) marks.has_decimal_comma = true;
    } else if (!marks.point && cell.text.find('.') != std::string::npos) {
      marks.point = {line, std::string(cell.text)};
    }
  }

  void check_decimal_marks() const {
    const auto& [lone_comma, could_be_one_column, comma, point, has_decimal_comma] = marks_;
    if (lone_comma && could_be_one_column) {
      file_.fail_at(
          lone_comma->line,
          excerpt(lone_comma->text) +
              " could be two numbers or one with a decimal comma; use a decimal point, or name both columns");
    }
    if (!comma) return;
    if (point) {
      file_.fail_at(comma->line, fmt::format("{} has a comma, but {} on line {} has a point; use one "
                                             "decimal mark and no thousands separators",
                                             excerpt(comma->text), excerpt(point->text), point->line));
    }
    if (!has_decimal_comma && !options_.decimal_comma) {
      file_.fail_at(
          comma->line,
          excerpt(comma->text) +
              " could have a decimal comma or a thousands separator; use a decimal point and no separators");
    }
  }

  bool first_column_holds_names() {
    if (first_column_ == FirstColumn::data || first_column_ == FirstColumn::names)
      return first_column_ == FirstColumn::names;
    if (first_column_ == FirstColumn::names_if_repeated) {
      split_cells(header_->text, form_.separator, cells_);
      bool repeated = matrix_.rows + 1 == matrix_.columns;
      // The first row of any symmetric matrix repeats its first column, but it seldom rises as labels do.
      for (Index i = 0; repeated && i < matrix_.rows; ++i) {
        repeated = cells_[form_.margin + 1 + i].number() == first_cells_[i] &&
                   (i == 0 || first_cells_[i].real() > first_cells_[i - 1].real());
      }
      if (!repeated)
        file_.fail_at(header_->line, fmt::format("cell {} is empty; if this is a header, make its cells text",
                                                 form_.margin + 1));
      return true;
    }
    for (Index i = 0; i < matrix_.rows; ++i) {
      if (first_cells_[i] != static_cast<double>(i + 1)) return false;
    }
    if (options_.square) return matrix_.rows + 1 == matrix_.columns;
    file_.fail_at(header_->line,
                  "this could be a title, or a header that leaves out a first column of row numbers; name "
                  "every column");
  }

  InputFile& file_;
  const ReadOptions& options_;
  TableForm form_;
  FirstColumn first_column_ = FirstColumn::data;
  std::vector<Cell> cells_;
  std::optional<Sighting> header_;
  std::optional<Sighting> sizes_;
  Marks marks_;
  /// Of each row, if they might be names.
  std::vector<Complex> first_cells_;
  FileMatrix matrix_;
  ValueList list_{file_, matrix_, options_};
};

}  // namespace

FileMatrix read_delimited(InputFile& file, const ReadOptions& options) {
  return DelimitedReader(file, options).read();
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
