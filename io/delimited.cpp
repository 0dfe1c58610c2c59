#include <fmt/format.h>

#include <algorithm>

#include "tegula/core/units.hpp"
#include "tegula/io/formats.hpp"
#include "tegula/io/table_form.hpp"
#include "tegula/io/text.hpp"

namespace tegula::detail {
namespace {

// The lines from which the table's form is found. Titles and headers must be fewer than the rows among them.
constexpr std::size_t sampled_lines = 64;

bool is_comment(std::string_view line) {
  line = trimmed(line);
  // A spreadsheet's #N/A is a value.
  return line.find_first_of("#%!") == 0 && !Cell{line.substr(0, line.find_first_of(",; \t"))}.number();
}

std::optional<std::string_view> next_filled_line(InputFile& file) {
  std::optional<std::string_view> line;
  while ((line = file.next_line()) &&
         (line->find_first_not_of(",; \t\"\x1A") == std::string::npos || is_comment(*line))) {
  }
  return line;
}

class Reader {
 public:
  Reader(InputFile& file, const ReadOptions& options) : file_(file), options_(options) {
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
    if (first_column_holds_names()) drop_first_column();
    return std::move(matrix_);
  }

 private:
  /// The first cell of some kind, for a message.
  struct Sighting {
    Index line = 0;
    std::string text;
  };

  void read_line(std::string_view text, Index line) {
    split_cells(text, form_.separator, cells_);
    if (matrix_.rows == 0 && form_of(cells_, form_.separator) != form_ && !is_faulty_row(cells_, form_)) {
      first_column_ = first_column_under(cells_, form_);
      return;
    }
    if (cells_.size() != form_.cells()) {
      file_.fail_at(line, fmt::format("this row has {}, but others have {}: {}",
                                      format_count(cells_.size(), "cell"), form_.cells(), excerpt(text)));
    }
    for (std::size_t k = 0; k < cells_.size(); ++k) {
      if (k < form_.margin && !cells_[k].empty())
        file_.fail_at(line, fmt::format("cell {} is empty in other rows", k + 1));
      if (k < form_.first_number()) continue;
      if (cells_[k].empty()) file_.fail_at(line, fmt::format("cell {} is empty", k + 1));
      matrix_.append(require_finite(file_, line, cells_[k].text, cells_[k].number()));
      note_decimal_mark(cells_[k], line);
    }
    const std::string_view last = cells_.back().text;
    if (form_.separator == ',' && form_.cells() == 2 && last.size() > 1 && last[0] == '0' &&
        parse_index(last)) {
      file_.fail_at(line,
                    excerpt(text) + " could be two numbers or one with a decimal comma; use a decimal point");
    }
    ++matrix_.rows;
    require_memory(file_, static_cast<double>(matrix_.values.size()) * sizeof(double), options_);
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

  [[nodiscard]] bool first_column_holds_names() const {
    if (first_column_ != FirstColumn::names_if_counting) return first_column_ == FirstColumn::names;
    // A square table under a short title is whole, whatever its first column.
    bool counting = matrix_.rows != matrix_.columns;
    for (Index i = 0; counting && i < matrix_.rows; ++i)
      counting = matrix_(i, 0) == static_cast<double>(i + 1);
    return counting;
  }

  void drop_first_column() {
    const Index parts = matrix_.complex ? 2 : 1;
    const Index row_length = matrix_.columns * parts;
    Index kept = 0;
    for (Index k = 0; k < std::ssize(matrix_.values); ++k) {
      if (k % row_length >= parts) matrix_.values[kept++] = matrix_.values[k];
    }
    matrix_.values.resize(kept);
    --matrix_.columns;
  }

  InputFile& file_;
  const ReadOptions& options_;
  TableForm form_;
  FirstColumn first_column_ = FirstColumn::data;
  std::vector<Cell> cells_;
  std::optional<Sighting> comma_;
  std::optional<Sighting> point_;
  FileMatrix matrix_;
};

}  // namespace

FileMatrix read_delimited(InputFile& file, const ReadOptions& options) {
  return Reader(file, options).read();
}

void write_delimited(OutputFile& file, const FileMatrix& matrix, char separator) {
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < matrix.columns; ++j) {
      file.write(format_number(matrix(i, j), matrix.complex) + (j + 1 < matrix.columns ? separator : '\n'));
    }
  }
}

}  // namespace tegula::detail
