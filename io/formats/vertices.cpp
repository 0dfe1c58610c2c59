// The vertices of a surface, from Wavefront's .obj and MSMS's .vert.

#include <fmt/format.h>

#include "io/formats/formats.hpp"
#include "io/text/table_form.hpp"
#include "io/text/text.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {
namespace {

// Those of the next line that has any before its comment, or none at the file's end.
std::vector<std::string_view> next_words(InputFile& file) {
  while (const auto line = file.next_line()) {
    if (std::vector<std::string_view> words = words_in(line->substr(0, line->find('#'))); !words.empty())
      return words;
  }
  return {};
}

void add_vertex(const InputFile& file, Index line, std::span<const std::string_view> words,
                const ReadOptions& options, FileMatrix& points) {
  if (words.size() < 3)
    file.fail_at(line, fmt::format("a vertex needs 3 coordinates, and this has {}", words.size()));
  for (const std::string_view word : words.first(3))
    points.values.push_back(require_finite(file, line, word, parse_real(word)).real());
  require_memory(file, 2.0 * sizeof(double) * 3 * static_cast<double>(++points.rows), options);
}

}  // namespace

FileMatrix read_obj(InputFile& file, const ReadOptions& options) {
  FileMatrix points{.columns = 3, .format = "Wavefront .obj", .by_rows = true};
  for (auto words = next_words(file); !words.empty(); words = next_words(file)) {
    if (lower_case(words[0]) == "v")
      add_vertex(file, file.line_number(), std::span(words).subspan(1), options, points);
  }
  if (points.rows == 0) file.fail("no line starts with v, so the file has no vertices");
  return points;
}

// Normals, numbers and perhaps an atom's name follow the coordinates. A first row that starts with a whole
// number, and is not as long as the second, counts the others.
FileMatrix read_vert(InputFile& file, const ReadOptions& options) {
  FileMatrix points{.columns = 3, .format = "MSMS .vert", .by_rows = true};
  std::vector<std::string_view> words = next_words(file);
  for (; !words.empty() && kind_of(Cell{words[0]}) == CellKind::text; words = next_words(file))
    points.notes = {fmt::format("line {} is taken as a title or header", file.line_number())};
  if (words.empty()) file.fail("the file has no vertices");
  const std::vector<std::string> kept(words.begin(), words.end());
  const Index first_line = file.line_number();
  words = next_words(file);
  const Index count = words.empty() || words.size() == kept.size() ? -1 : parse_index(kept[0]).value_or(-1);
  if (count < 0)
    add_vertex(file, first_line, std::vector<std::string_view>(kept.begin(), kept.end()), options, points);
  for (const std::size_t width = count < 0 ? kept.size() : words.size(); !words.empty();
       words = next_words(file)) {
    if (words.size() != width)
      file.fail_here(
          fmt::format("this row has {}, but others have {}", format_count(words.size(), "cell"), width));
    add_vertex(file, file.line_number(), words, options, points);
  }
  if (count >= 0 && count != points.rows)
    file.fail_at(first_line,
                 fmt::format("this line promises {} vertices, but {} follow", count, points.rows));
  return points;
}

}  // namespace tegula::detail
