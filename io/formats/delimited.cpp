#include <fmt/format.h>

#include <algorithm>

#include "core/base/units.hpp"
#include "io/formats/formats.hpp"
#include "io/matrix/value_list.hpp"
#include "io/text/table_form.hpp"
#include "io/text/text.hpp"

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
    while (const auto line = next_filled_line(file_)) read_line(*line, file_.line_number());
    matrix_.columns = static_cast<Index>(form_.width);
    check_decimal_marks();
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
    if (cells_.size() != form_.cells()) fail_as_ragged({line, std::string(text)});
    for (std::size_t k = 0; k < cells_.size(); ++k) {
      if (k < form_.margin && !cells_[k].empty())
        file_.fail_at(line, fmt::format("cell {} is empty in other rows", k + 1));
      if (k < form_.first_number()) continue;
      if (cells_[k].empty()) file_.fail_at(line, fmt::format("cell {} is empty", k + 1));
      const Complex value = require_finite(file_, line, cells_[k].text, cells_[k].number());
      matrix_.append(value);
      if (k == form_.first_number() && first_column_ != FirstColumn::data) first_cells_.push_back(value);
      note_decimal_mark(cells_[k], line);
    }
    note_lone_comma(text, line);
    ++matrix_.rows;
    list_.expect(static_cast<double>(matrix_.rows * static_cast<Index>(form_.width) * matrix_.parts()),
                 false);
    list_.pass_on();
  }

  [[noreturn]] void fail_as_ragged(const Sighting& row) {
    split_cells(row.text, form_.separator, cells_);
    file_.fail_at(row.line,
                  fmt::format("this row has {}, but others have {}: {}", format_count(cells_.size(), "cell"),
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
  void note_lone_comma(std::string_view text, Index line) {
    const std::size_t comma = text.find(',');
    const std::string_view fraction = text.substr(comma + 1);
    if (form_.separator != ',' || options_.square || !parse_index(text.substr(0, comma)) ||
        fraction.find_first_not_of("0123456789") != std::string::npos) {
      could_be_one_column_ = false;
    } else if (!lone_comma_ && ((fraction.size() > 1 && fraction[0] == '0') ||
                                first_column_ == FirstColumn::perhaps_row_numbers)) {
      lone_comma_ = {line, std::string(text)};
    }
  }

  void note_decimal_mark(const Cell& cell, Index line) {
    if (cell.has_decimal_comma()) {
      if (!comma_) comma_ = {line, std::string(cell.text)};
      if (form_.separator == ';' || !cell.could_group_thousands()) matrix_.decimal_comma = true;
    } else if (!point_ && cell.text.find('.') != std::string::npos) {
      point_ = {line, std::string(cell.text)};
    }
  }

  void check_decimal_marks() const {
    if (lone_comma_ && could_be_one_column_) {
      file_.fail_at(
          lone_comma_->line,
          excerpt(lone_comma_->text) +
              " could be two numbers or one with a decimal comma; use a decimal point, or name both columns");
    }
    if (!comma_) return;
    if (point_) {
      file_.fail_at(comma_->line, fmt::format("{} has a comma, but {} on line {} has a point; use one "
                                              "decimal mark and no thousands separators",
                                              excerpt(comma_->text), excerpt(point_->text), point_->line));
    }
    if (!matrix_.decimal_comma && !options_.decimal_comma) {
      file_.fail_at(
          comma_->line,
          excerpt(comma_->text) +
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
  std::optional<Sighting> lone_comma_;
  bool could_be_one_column_ = true;
  std::optional<Sighting> comma_;
  std::optional<Sighting> point_;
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
