#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>

#include "io/matrix/entry_list.hpp"
#include "io/matrix/value_list.hpp"
#include "io/text/pieces.hpp"
#include "io/text/text.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {
namespace {

struct Banner {
  bool vector = false;
  bool coordinate = false;
  /// The numbers that make a value: none in a pattern, two if it is complex.
  int parts = 1;
  Symmetry symmetry = Symmetry::general;
};

template <class Meaning>
Meaning keyword(const InputFile& file, std::string_view& line,
                std::initializer_list<std::pair<std::string_view, Meaning>> choices,
                std::optional<Meaning> if_missing = std::nullopt) {
  const std::string_view before = line;
  const std::string_view word = take_word(line);
  std::vector<std::string_view> known;
  for (const auto& [name, meaning] : choices) {
    if (lower_case(word) == name) return meaning;
    known.push_back(name);
  }
  if (if_missing) {
    line = before;
    return *if_missing;
  }
  file.fail_here(fmt::format("the banner has {} where it needs one of: {}",
                             word.empty() ? "nothing" : excerpt(word), fmt::join(known, ", ")));
}

// Then it is real.
bool leaves_out_field(std::string_view rest) {
  const std::string word = lower_case(take_word(rest));
  return word == "general" || word.ends_with("symmetric");
}

Banner read_banner(InputFile& file, const ReadOptions& options) {
  std::optional<std::string_view> line;
  while ((line = file.next_line()) && !is_matrix_market_banner(*line)) {
  }
  if (!line)
    file.fail(fmt::format(
        "there is no line that starts with %%MatrixMarket; give {} for a list of entries without one, or {}",
        options.setting("format", "triplets"), options.setting("format", "table")));
  take_word(*line);
  const Banner banner{.vector = keyword<bool>(file, *line, {{"matrix", false}, {"vector", true}}),
                      .coordinate = keyword<bool>(file, *line, {{"coordinate", true}, {"array", false}}),
                      .parts = keyword<int>(file, *line,
                                            {{"real", 1},
                                             {"double", 1},
                                             {"integer", 1},
                                             {"unsigned-integer", 1},
                                             {"complex", 2},
                                             {"pattern", 0}},
                                            leaves_out_field(*line) ? std::optional(1) : std::nullopt),
                      .symmetry = keyword<Symmetry>(file, *line,
                                                    {{"general", Symmetry::general},
                                                     {"symmetric", Symmetry::symmetric},
                                                     {"hermitian", Symmetry::hermitian},
                                                     {"skew-symmetric", Symmetry::skew}})};
  if (banner.parts == 0 && !banner.coordinate) file.fail_here("an array cannot be a pattern");
  return banner;
}

// The next line that is not blank, without its comment.
std::optional<std::string_view> next_data(InputFile& file) {
  while (const auto line = file.next_line()) {
    if (const std::string_view data = trimmed(line->substr(0, line->find('%'))); !data.empty()) return data;
  }
  return std::nullopt;
}

class MatrixMarketReader {
 public:
  MatrixMarketReader(InputFile& file, const ReadOptions& options)
      : file_(file), options_(options), banner_(read_banner(file, options)) {
    matrix_.format = "Matrix Market";
    matrix_.complex = banner_.parts == 2;
  }

  FileMatrix read() {
    const std::optional<Index> count = read_sizes();
    banner_.coordinate ? read_coordinates(*count) : read_array(count);
    return std::move(matrix_);
  }

 private:
  [[nodiscard]] bool has_one_triangle() const { return banner_.symmetry != Symmetry::general; }

  // Returns the count of values, which an array may leave out.
  std::optional<Index> read_sizes() {
    auto line = next_data(file_);
    if (!line) file_.fail("the file is truncated: it ends before the line of sizes");
    const std::string whole = excerpt(*line);
    if (!banner_.coordinate && words_in(*line).size() == 1) banner_.vector = true;
    const std::size_t dimensions = banner_.vector ? 1 : 2;
    std::vector<Index> sizes;
    while (!line->empty() && sizes.size() <= dimensions + 1)
      sizes.push_back(parse_index(take_word(*line)).value_or(-1));
    if (std::ranges::min(sizes) < 0 || sizes.size() < dimensions + (banner_.coordinate ? 1 : 0) ||
        sizes.size() > dimensions + 1) {
      file_.fail_here(fmt::format("expected the numbers of rows{}{}, but found {}",
                                  banner_.vector ? "" : ", columns", banner_.coordinate ? ", entries" : "",
                                  whole));
    }
    matrix_.rows = sizes[0];
    matrix_.columns = banner_.vector ? 1 : sizes[1];
    check_symmetry(file_, matrix_, banner_.symmetry);
    return sizes.size() > dimensions ? std::optional(sizes.back()) : std::nullopt;
  }

  static double number(const InputFile& piece, std::string_view word) {
    return require_finite(piece, piece.line_number(), word, parse_real(word)).real();
  }

  [[nodiscard]] Entry parse_entry(const InputFile& piece, std::string_view line) const {
    const std::size_t indices = banner_.vector ? 1 : 2;
    const std::size_t expected = indices + banner_.parts;
    std::array<std::string_view, 4> words;
    std::string_view rest = line;
    for (std::size_t k = 0; k < expected; ++k) words.at(k) = take_word(rest);
    if (words.at(expected - 1).empty() || !rest.empty()) {
      piece.fail_here(fmt::format("expected {} with spaces between, but found {}",
                                  format_count(expected, "number"), excerpt(line)));
    }
    const Index base = options_.form.format == FileFormat::triplets_from_0 ? 0 : 1;
    if (base == 1 && (words[0] == "0" || words.at(indices - 1) == "0"))
      piece.fail_here(
          fmt::format("an index is 0, but Matrix Market counts from 1; if this file counts from 0, give {}",
                      options_.setting("format", "triplets0")));
    return {parse_position(piece, words[0], matrix_.rows, base, "row"),
            banner_.vector ? 0 : parse_position(piece, words[1], matrix_.columns, base, "column"),
            {banner_.parts > 0 ? number(piece, words.at(indices)) : 1,
             banner_.parts > 1 ? number(piece, words.at(indices + 1)) : 0}};
  }

  void read_coordinates(Index count) {
    struct Parsed {
      Index count = 0;
      EntryList own;
    };
    expect_entries(file_, matrix_, count, banner_.symmetry, options_);
    const auto parse = [&](InputFile& piece, Index before) {
      Parsed parsed{.own = {.parts = matrix_.entries.parts}};
      while (const auto line = next_data(piece)) {
        if (before + parsed.count++ == count)
          piece.fail_here(fmt::format("there are more entries than the {} announced", count));
        const Entry entry = parse_entry(piece, *line);
        keep_own(parsed.own, matrix_.own, entry);
        if (banner_.symmetry == Symmetry::skew && entry.row == entry.column && entry.value != 0.0)
          piece.fail_here("a skew-symmetric matrix has zeros on its diagonal");
      }
      return parsed;
    };
    std::vector<EntryList> lists;
    const Index listed = parse_in_pieces(file_, options_.threads, count, parse,
                                         [&](Parsed&& parsed) { lists.push_back(std::move(parsed.own)); });
    if (listed < count) fail_as_truncated(file_, "entries", listed, count);
    complete_entries(file_, matrix_, banner_.symmetry, options_.threads, std::move(lists));
  }

  [[noreturn]] void refuse_rows(const InputFile& piece) const {
    const bool is_table = !has_one_triangle() && banner_.parts == 1;
    piece.fail_here(fmt::format(
        "this line has several values, so it could be a row, but Matrix Market goes down the columns; "
        "put one value on each line{}",
        is_table ? ", or give " + options_.setting("format", "table") + " if each line is a row" : ""));
  }

  void read_array(std::optional<Index> announced) {
    const Index n = matrix_.rows;
    ValueList list(file_, matrix_, options_);
    list.expect(static_cast<double>(n) * static_cast<double>(matrix_.columns) * banner_.parts, true);
    const Index all = n * matrix_.columns;
    const Index count = has_one_triangle() ? (all + (banner_.symmetry == Symmetry::skew ? -n : n)) / 2 : all;
    if (announced && announced != count && announced != all) {
      file_.fail_here(fmt::format("the line announces {} values, but this array has {}", *announced, count));
    }
    struct Parsed {
      Index count = 0;
      std::vector<double> numbers = {};
    };
    const auto parse = [&](InputFile& piece, Index before) {
      Parsed parsed;
      while (auto line = next_data(piece)) {
        Index in_line = 0;
        for (; !line->empty(); ++in_line) {
          if (before + parsed.count++ == count * banner_.parts)
            piece.fail_here(fmt::format("there are more values than the {} of this array", count));
          parsed.numbers.push_back(number(piece, take_word(*line)));
        }
        if (in_line > banner_.parts &&
            (has_one_triangle() ? n > 2 : n > 1 && in_line == matrix_.columns * banner_.parts))
          refuse_rows(piece);
      }
      return parsed;
    };
    const Index numbers =
        parse_in_pieces(file_, options_.threads, count * banner_.parts, parse, [&](const Parsed& parsed) {
          for (const double part : parsed.numbers) {
            matrix_.values.push_back(part);
            if (matrix_.values.size() % banner_.parts == 0) list.pass_on();
          }
        });
    if (numbers < count * banner_.parts) fail_as_truncated(file_, "values", numbers / banner_.parts, count);
    list.finish(banner_.symmetry);
  }

  InputFile& file_;
  const ReadOptions& options_;
  Banner banner_;
  FileMatrix matrix_;
};

}  // namespace

bool is_matrix_market_banner(std::string_view line) {
  const std::string word = lower_case(take_word(line));
  return word == "%%matrixmarket" || word == "%matrixmarket";
}

FileMatrix read_matrix_market(InputFile& file, const ReadOptions& options) {
  return MatrixMarketReader(file, options).read();
}

void write_matrix_market(OutputFile& file, const FileMatrix& matrix) {
  const auto text = [&](Complex value) {
    return matrix.complex ? fmt::format("{} {}", value.real(), value.imag()) : fmt::to_string(value.real());
  };
  file.write(fmt::format("%%MatrixMarket matrix {} {} general\n{} {}{}\n",
                         matrix.sparse ? "coordinate" : "array", matrix.complex ? "complex" : "real",
                         matrix.rows, matrix.columns,
                         matrix.sparse ? fmt::format(" {}", matrix.listed()) : ""));
  matrix.for_each_part(false, {}, [&](const Window& window, const FileMatrix& part) {
    for (Index k = 0; k < part.entries.size(); ++k) {
      const auto [i, j, value] = part.entries[k];
      file.write(fmt::format("{} {} {}\n", i + 1, window.column + j + 1, text(value)));
    }
    for (Index j = 0; !part.sparse && j < part.columns; ++j) {
      for (Index i = 0; i < part.rows; ++i) file.write(text(part(i, j)) + '\n');
    }
  });
}

}  // namespace tegula::detail
