// INLA_DIST's matrices: rows, columns and the count of entries; then compressed columns, counted from 0, with
// the row indices before the pointers.

#include <fmt/format.h>

#include <algorithm>

#include "io/matrix/entry_list.hpp"
#include "io/text/text.hpp"

namespace tegula::detail {
namespace {

bool is_title(std::string_view line) { return !parse_real(take_word(line)); }

/// The words of a file, from its first line of numbers on.
class Words {
 public:
  explicit Words(InputFile& file) : file_(file) {}

  std::optional<std::string_view> next() {
    while (rest_.empty()) {
      const std::optional<std::string_view> line = file_.next_line();
      if (!line) return std::nullopt;
      started_ = started_ || !is_title(*line);
      if (started_) rest_ = trimmed(*line);
    }
    return take_word(rest_);
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

  Index size(std::string_view what) {
    const std::string_view word = next().value_or("");
    const Index size = parse_index(word).value_or(-1);
    if (size < 0)
      file_.fail_here(fmt::format("expected the number of {}, but found {}", what, excerpt(word)));
    return size;
  }

 private:
  InputFile& file_;
  std::string_view rest_;
  bool started_ = false;
};

}  // namespace

bool starts_as_inla(std::span<const std::string_view> lines, bool named_so) {
  lines = {std::ranges::find_if_not(lines, is_title), lines.end()};
  if (lines.empty()) return false;
  const std::size_t width = words_in(lines[0]).size();
  // A table has rows of one length, perhaps after a line with one size or two.
  const bool in_one_column = width == 1 && lines.size() > 3 && words_in(lines[1]).size() == 1;
  if (!in_one_column && (width < 3 || (lines.size() > 1 && words_in(lines[1]).size() == width))) return false;
  const std::vector<std::string_view> sizes =
      in_one_column ? std::vector(lines.begin(), lines.begin() + 3) : words_in(lines[0]);
  const auto is_size = [](std::string_view word) { return parse_index(word).value_or(0) > 0; };
  return std::all_of(sizes.begin(), sizes.begin() + 3, is_size) && (named_so || sizes[0] == sizes[1]);
}

FileMatrix read_inla(InputFile& file, const ReadOptions& options) {
  Words words(file);
  FileMatrix matrix{.rows = words.size("rows"), .columns = words.size("columns"), .format = "INLA_DIST"};
  const Index count = words.size("entries");
  expect_entries(file, matrix, count, options.role == Role::square ? Symmetry::symmetric : Symmetry::general,
                 options);
  CompressedColumns lists(file, matrix, count, 0, [&] { return words.next(); });
  lists.read_row_indices();
  lists.read_pointers();
  const auto fields = [](std::string_view line) {
    const std::vector<std::string_view> all = words_in(line);
    return std::vector<std::string>(all.begin(), all.end());
  };
  const auto parse = [](const InputFile& piece, std::string_view word) {
    return require_finite(piece, piece.line_number(), word, parse_real(word)).real();
  };
  lists.read_values({fields, parse}, options.threads, words.rest());

  // Nothing in the file says that it holds one triangle of a symmetric matrix.
  const bool has_one_triangle =
      options.role == Role::square && matrix.rows == matrix.columns && !lists.has_entry_above_diagonal();
  if (has_one_triangle && lists.has_entry_below_diagonal())
    matrix.notes.emplace_back("no entry is above the diagonal, so the matrix is taken as symmetric");
  complete_entries(file, matrix, has_one_triangle ? Symmetry::symmetric : Symmetry::general, options.threads);
  return matrix;
}

}  // namespace tegula::detail
