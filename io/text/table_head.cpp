#include "io/text/table_head.hpp"

#include <fmt/format.h>

#include "io/matrix/columns.hpp"
#include "io/text/table_form.hpp"
#include "io/text/text.hpp"

namespace tegula::detail {
namespace {

// The lines from which the table's form is found. Titles and headers must be fewer than the rows among them.
constexpr std::size_t sampled_lines = 64;

bool is_whole(const Cell& cell) { return !cell.quoted && parse_index(cell.text); }

bool count_up(std::span<const Cell> cells, Index first) {
  return std::ranges::all_of(cells, [&](const Cell& cell) { return parse_index(cell.text) == first++; });
}

class HeadReader {
 public:
  HeadReader(InputFile& file, const ReadOptions& options) : file_(file), options_(options) {
    const auto keep = [&](std::string_view text) {
      // Endless blank lines are to take no memory here.
      constexpr std::size_t most_kept = 4096;
      if (skipped_.size() < most_kept || is_comment(text))
        skipped_.push_back({file.line_number(), std::string(text)});
    };
    for (std::optional<std::string_view> line;
         lines_.size() < sampled_lines && (line = next_filled_line(file, keep));) {
      lines_.emplace_back(*line);
      numbers_.push_back(file.line_number());
    }
    if (lines_.empty()) file.fail("the file holds no numbers");
    find_form();
    for (const std::string& line : lines_) split_cells(line, form_.separator, cells_.emplace_back());
  }

  TableHead read() {
    TableHead head{.separator = form_.separator,
                   .cells = width(),
                   .columns = {},
                   .names = {},
                   .above = {},
                   .sizes = {},
                   .rows = {}};
    std::size_t first = 0;
    for (; first < lines_.size(); ++first) {
      const std::vector<Cell>& cells = cells_[first];
      if (!head.sizes && std::ssize(cells) < std::min<Index>(width(), 3) &&
          std::ranges::all_of(cells, is_whole) && !cells.empty()) {
        head.sizes = line(first);
      } else if (is_above_rows(first)) {
        head.above = line(first);
        // A row of units may follow the names.
        if (spans_columns(cells) && !(header_ && names_a_column(cells_[*header_]) && !names_a_column(cells)))
          header_ = first;
      } else {
        break;
      }
    }
    if (first == lines_.size()) file_.fail_at(numbers_.back(), "no row of numbers follows this line");
    head.has_header = header_.has_value();
    const std::vector<std::string> names = names_above(first);
    if (options_.form.columns.empty()) {
      find_columns(head, first);
    } else {
      head.cells = std::max(width(), std::ssize(names));
      head.columns = chosen_columns(file_, options_, head.cells, names);
    }
    if (const Index unnamed = head.cells - std::ssize(names);
        unnamed >= 0 && unnamed <= std::ranges::min(head.columns)) {
      for (const Index j : head.columns) head.column_names.push_back(names[j - unnamed]);
    }
    for (; first < lines_.size(); ++first) head.rows.push_back(line(first));
    head.has_labels = form_.kinds[0] == CellKind::text;
    std::erase_if(skipped_,
                  [&](const Sighting& other) { return header_ && other.line < numbers_[*header_]; });
    head.skipped = std::move(skipped_);
    return head;
  }

 private:
  [[nodiscard]] Index width() const { return std::ssize(form_.kinds); }
  [[nodiscard]] Sighting line(std::size_t k) const { return {numbers_[k], lines_[k]}; }

  // R writes no cell above its rows' names, and a last column may be empty in most rows.
  [[nodiscard]] bool spans_columns(const std::vector<Cell>& cells) const {
    return std::ssize(cells) == width() || (width() > 2 && std::ssize(cells) == width() - 1) ||
           (std::ssize(cells) > width() && form_.separator != ' ' && !options_.form.columns.empty());
  }

  // Whether the user has asked for one of these cells by name. A number is a name only if no column has it.
  [[nodiscard]] bool names_a_column(const std::vector<Cell>& cells) const {
    const auto is_asked = [&](const Cell& cell) {
      return parse_index(cell.text).value_or(width() + 1) > width() &&
             std::ranges::any_of(options_.form.columns, [&](const std::string& name) {
               return lower_case(trimmed(name)) == lower_case(cell.text);
             });
    };
    bool has_word_for_number = false;
    for (Index j = 0; j < std::min(width(), std::ssize(cells)); ++j)
      has_word_for_number =
          has_word_for_number || (is_numeric(form_.kinds[j]) && kind_of(cells[j]) == CellKind::text);
    return has_word_for_number && std::ranges::any_of(cells, is_asked);
  }

  // NumPy writes the header as a comment.
  [[nodiscard]] std::vector<std::string> names_above(std::size_t first) const {
    std::vector<Cell> cells = header_ ? cells_[*header_] : std::vector<Cell>();
    for (const Sighting& other : skipped_) {
      if (header_ || other.line > numbers_[first] || !is_comment(other.text)) continue;
      std::vector<Cell> words;
      split_cells(trimmed(other.text).substr(1), form_.separator, words);
      if (std::ssize(words) == width() && names_a_column(words)) cells = words;
    }
    std::vector<std::string> names(cells.size());
    std::ranges::transform(cells, names.begin(), [](const Cell& cell) { return std::string(cell.text); });
    return names;
  }

  // Under the header, a name beside empty cells is a row whose values are missing.
  [[nodiscard]] bool is_bare_name(std::size_t k) const {
    return header_ && std::ssize(cells_[*header_]) >= width() && cells_[k].size() == 1 &&
           form_.kinds[0] == CellKind::text && form_.separator != ' ' &&
           std::ranges::count(lines_[k], form_.separator) + 1 >= width() && k + 1 < lines_.size() &&
           (std::ranges::any_of(cells_[k + 1], [](const Cell& cell) { return cell.number().has_value(); }) ||
            is_bare_name(k + 1));
  }

  void find_form() {
    const DecimalMark mark = options_.form.decimal;
    const bool has_quotes = std::ranges::any_of(
        lines_, [](const std::string& line) { return line.find('"') != std::string::npos; });
    const bool has_decimal_comma =
        mark == DecimalMark::comma || (mark == DecimalMark::automatic && options_.decimal_comma);
    std::optional<TableForm> form =
        has_decimal_comma ? usual_form(lines_, has_quotes ? ";\t ," : ";\t ") : std::nullopt;
    if (!form) form = usual_form(lines_, ";\t, ");
    if (!form)
      file_.fail_at(numbers_.back(), "no line is a row of numbers; this one is " + excerpt(lines_.back()));
    form_ = *form;
    quotes_numbers_ = form_.count(CellKind::number) == 0;
  }

  [[nodiscard]] bool is_numeric(CellKind kind) const {
    return kind >= (quotes_numbers_ ? CellKind::quoted_number : CellKind::number);
  }

  // pandas writes an empty corner, and then labels that count or that the first column repeats.
  [[nodiscard]] bool has_labels_beside_corner(std::size_t k) const {
    const std::vector<Cell>& cells = cells_[k];
    const Index corner =
        std::ranges::find_if(form_.kinds, [](CellKind kind) { return kind != CellKind::empty; }) -
        form_.kinds.begin();
    if (width() < corner + 2 || !cells[corner].empty()) return false;
    const auto labels = std::span(cells).subspan(corner + 1);
    bool are_repeated = labels.size() > 1;
    for (std::size_t j = 0; j < labels.size() && k + 1 + j < cells_.size(); ++j) {
      const std::vector<Cell>& row = cells_[k + 1 + j];
      // The first row of any symmetric matrix repeats its first column, but it seldom rises as labels do.
      are_repeated =
          are_repeated && std::ssize(row) > corner && row[corner].number() == labels[j].number() &&
          (j == 0 || labels[j].number().value_or(0).real() > labels[j - 1].number().value_or(0).real());
    }
    return are_repeated || count_up(labels, 0) || count_up(labels, 1) || !is_numeric(form_.kinds[corner]);
  }

  // A line with no number is a title or a header. One with a number is a row, unless it is mostly words and
  // stands above the header.
  [[nodiscard]] bool is_above_rows(std::size_t k) const {
    const std::vector<Cell>& cells = cells_[k];
    const std::optional<bool>& has_header = options_.form.header;
    if (trimmed(lines_[k]).ends_with(" *") || trimmed(lines_[k]).starts_with("Common scale factor"))
      file_.fail_at(
          numbers_[k],
          "this is Octave's or MATLAB's display of a matrix, with a common factor and few digits; write the "
          "matrix with save or writematrix");
    const auto is_number = [&](const Cell& cell) { return is_numeric(kind_of(cell)); };
    const Index numbers = std::ranges::count_if(cells, is_number);
    const Index words = std::ssize(cells) - numbers - std::ranges::count_if(cells, &Cell::empty);
    const bool is_title =
        words > numbers || (words == numbers && numbers == std::ranges::count_if(cells, is_whole));
    if (has_header != false && !header_ && spans_columns(cells) && names_a_column(cells)) return true;
    if (is_bare_name(k)) return false;
    if (std::ssize(cells) != width()) return numbers == 0 ? !cells.empty() : !header_ && is_title;
    if (has_header == false) return false;
    // A matrix or a b that had lost a row would be refused for its shape.
    const bool has_known_shape = (options_.role == Role::square || options_.role == Role::vectors) &&
                                 options_.form.columns.empty() && form_.count(CellKind::number) == width();
    return numbers == 0 ||
           (!header_ && (has_header == true || has_labels_beside_corner(k) || (is_title && has_known_shape)));
  }

  // Whether a first column of numbers only names the rows.
  bool has_numbered_rows(TableHead& head, std::size_t first, Index column) const {
    constexpr std::array corners{"", "id", "index", "row", "name", "no", "no.", "node", "unnamed: 0"};
    if (!head.above || column + 1 == width()) return false;
    const std::vector<Cell>& above = cells_[header_.value_or(first - 1)];
    const bool are_triplets = options_.form.format > FileFormat::table;
    if (std::ssize(above) == width()) {
      const std::string corner = lower_case(above[column].text);
      const std::string next = lower_case(above[column + 1].text);
      // The rows of triplets are among their numbers.
      if (are_triplets ? width() - column == 3 || corner == "row" || corner == "node"
                       : corner == "row" && (next == "col" || next == "column"))
        return false;
      return std::ranges::count(corners, corner) > 0;
    }
    // R's header has no cell above its row numbers, and so a short title looks the same.
    std::vector<Cell> numbers;
    for (std::size_t k = first; k < cells_.size(); ++k)
      numbers.push_back(std::ssize(cells_[k]) > column ? cells_[k][column] : Cell{});
    if (std::ssize(above) + 1 != width() || !count_up(numbers, 1) || are_triplets) return false;
    head.may_have_row_numbers = options_.role != Role::square;
    return options_.role == Role::square && std::ssize(numbers) != width() - column;
  }

  void find_columns(TableHead& head, std::size_t first) const {
    Index j = 0;
    while (form_.kinds[j] == CellKind::empty) ++j;
    if (!is_numeric(form_.kinds[j]) || has_numbered_rows(head, first, j)) head.names = j++;
    for (; j < width(); ++j) {
      if (form_.kinds[j] == CellKind::text)
        file_.fail_at(numbers_[first],
                      fmt::format("column {} holds text; give {} with the names or numbers of those to take",
                                  j + 1, options_.setting("columns", "A,B")));
      head.columns.push_back(j);
    }
    // Nothing else would show that points, or a fit, had lost a column.
    if ((options_.role == Role::points || options_.role == Role::rectangular) && head.above &&
        std::ssize(cells_[first - 1]) > width() && form_.separator != ' ' &&
        std::ranges::count(lines_[first], form_.separator) >= width())
      file_.fail_at(
          numbers_[first],
          fmt::format("column {} has a name but no numbers; give {} to leave it out", width() + 1,
                      options_.setting("columns", fmt::format("{}-{}", head.columns[0] + 1, width()))));
  }

  InputFile& file_;
  const ReadOptions& options_;
  std::vector<std::string> lines_;
  std::vector<Index> numbers_;
  std::vector<Sighting> skipped_;
  std::vector<std::vector<Cell>> cells_;
  TableForm form_;
  bool quotes_numbers_ = false;
  std::optional<std::size_t> header_;
};

}  // namespace

bool is_comment(std::string_view line) {
  line = trimmed(line);
  // A spreadsheet's #N/A is a value.
  return line.find_first_of("#%!") == 0 && !Cell{line.substr(0, line.find_first_of(",; \t"))}.number();
}

// pandas writes a lone missing value as "", so that is no blank line.
std::optional<std::string_view> next_filled_line(InputFile& file,
                                                 const std::function<void(std::string_view)>& on_skipped) {
  while (auto line = file.next_line()) {
    if ((*line != "\"\"" && line->find_first_not_of(",; \t\"\x1A") == std::string::npos) ||
        is_comment(*line)) {
      on_skipped(*line);
      continue;
    }
    const std::size_t comment = std::min(line->find(" # "), line->find(" ! "));
    return line->substr(0, comment != std::string::npos && line->find('"', comment) == std::string::npos
                               ? comment
                               : line->size());
  }
  return std::nullopt;
}

TableHead read_head(InputFile& file, const ReadOptions& options) { return HeadReader(file, options).read(); }

}  // namespace tegula::detail
