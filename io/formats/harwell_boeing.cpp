// Harwell-Boeing files, and Rutherford-Boeing's, whose header differs only in what we skip.

#include <fmt/format.h>

#include <algorithm>

#include "io/matrix/entry_list.hpp"
#include "io/text/fortran_format.hpp"
#include "io/text/text.hpp"

namespace tegula::detail {
namespace {

/// The header's third line.
struct Shape {
  std::string type;
  Index rows = 0;
  Index columns = 0;
  Index entries = 0;
};

std::optional<Shape> shape_in(std::string_view line) {
  const auto size = [&] { return parse_index(take_word(line)).value_or(-1); };
  Shape shape{lower_case(take_word(line)), size(), size(), size()};
  const auto is_one_of = [&](std::size_t k, std::string_view letters) {
    return letters.find(shape.type[k]) != std::string::npos;
  };
  if (shape.type.size() != 3 || !is_one_of(0, "rcipq") || !is_one_of(1, "suhzr") || !is_one_of(2, "ae") ||
      std::min({shape.rows, shape.columns, shape.entries}) < 0) {
    return std::nullopt;
  }
  return shape;
}

Symmetry symmetry_of(char letter) {
  if (letter == 's') return Symmetry::symmetric;
  if (letter == 'h') return Symmetry::hermitian;
  return letter == 'z' ? Symmetry::skew : Symmetry::general;
}

// The line of counts has a fifth, the lines of right-hand sides, only in Harwell-Boeing's form.
bool announces_sides(std::string_view counts) {
  for (int skipped = 0; skipped < 4; ++skipped) take_word(counts);
  return parse_index(take_word(counts)).value_or(0) > 0;
}

class HarwellBoeingReader {
 public:
  explicit HarwellBoeingReader(InputFile& file) : file_(file) {}

  FileMatrix read(const ReadOptions& options) {
    const Shape shape = read_shape();
    if (shape.type[2] == 'e')
      file_.fail_here("the matrix is a list of elements; only assembled matrices are read");
    if (shape.type[0] == 'q') file_.fail_here("the matrix's values are in another file");
    const bool has_values = shape.type[0] != 'p';
    const Symmetry symmetry = symmetry_of(shape.type[1]);
    FileMatrix matrix{.rows = shape.rows,
                      .columns = shape.columns,
                      .complex = shape.type[0] == 'c',
                      .format = "Harwell-Boeing"};
    check_symmetry(file_, matrix, symmetry);
    expect_entries(file_, matrix, shape.entries, symmetry, options);
    const std::vector<FortranFormat> formats = read_formats(has_values ? 3 : 2);
    if (has_sides_) {
      header_line();
      matrix.notes.emplace_back("the right-hand sides in the file are not read");
    }

    CompressedColumns lists(file_, matrix, shape.entries, 1, [&] { return next_field(); });
    format_ = formats[0];
    lists.read_pointers();
    end_list("column pointers");
    format_ = formats[1];
    lists.read_row_indices();
    end_list("row indices");
    format_ = formats.back();
    CompressedColumns::Values values{[&](std::string_view line) { return format_.fields(line); }, nullptr,
                                     has_sides_};
    if (has_values) values.parse = std::bind_front(&FortranFormat::value, format_);
    lists.read_values(values, options.threads);
    complete_entries(file_, matrix, symmetry, options.threads);
    return matrix;
  }

 private:
  std::optional<std::string_view> next_line() {
    std::optional<std::string_view> line;
    while ((line = file_.next_line()) && trimmed(*line).empty()) {
    }
    return line;
  }

  std::string_view header_line() {
    const std::optional<std::string_view> line = next_line();
    if (!line) file_.fail("the file is truncated: it ends within its header");
    return *line;
  }

  Shape read_shape() {
    for (;;) {
      const std::string_view line = header_line();
      if (const std::optional<Shape> shape = shape_in(line)) return *shape;
      has_sides_ = announces_sides(line);
    }
  }

  std::vector<FortranFormat> read_formats(std::size_t count) {
    const std::string_view line = header_line();
    std::vector<FortranFormat> formats;
    std::size_t start = 0;
    for (std::size_t end = 0, depth = 0; end < line.size() && formats.size() < count; ++end) {
      if (line[end] == '(' && depth++ == 0) start = end;
      if (line[end] != ')' || depth == 0 || --depth > 0) continue;
      const std::string_view text = line.substr(start, end + 1 - start);
      const std::optional<FortranFormat> format = FortranFormat::parse(text);
      if (!format) file_.fail_here(excerpt(text) + " is not a Fortran format of numbers");
      formats.push_back(*format);
    }
    if (formats.size() < count)
      file_.fail_here(fmt::format("expected {} Fortran formats, but found {}", count, excerpt(line)));
    return formats;
  }

  std::optional<std::string_view> next_field() {
    if (used_ == fields_.size()) {
      const std::optional<std::string_view> line = next_line();
      if (!line) return std::nullopt;
      fields_ = format_.fields(*line);
      used_ = 0;
    }
    return fields_[used_++];
  }

  // Each list starts on a line of its own.
  void end_list(std::string_view kind) const {
    if (used_ < fields_.size())
      file_.fail_here(fmt::format("there are more {} than the header announces", kind));
  }

  InputFile& file_;
  bool has_sides_ = false;
  FortranFormat format_;
  std::vector<std::string> fields_;
  std::size_t used_ = 0;
};

}  // namespace

bool starts_as_harwell_boeing(std::span<const std::string_view> lines) {
  const auto shape =
      std::ranges::find_if(lines, [](std::string_view line) { return shape_in(line).has_value(); });
  // A table may have a row of that name too, but no format after it.
  return shape != lines.end() && (shape + 1 == lines.end() ? lines.size() == 3 : shape[1].starts_with('('));
}

FileMatrix read_harwell_boeing(InputFile& file, const ReadOptions& options) {
  return HarwellBoeingReader(file).read(options);
}

}  // namespace tegula::detail
