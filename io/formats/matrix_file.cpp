#include "io/formats/matrix_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "io/formats/formats.hpp"
#include "io/text/text.hpp"
#include "tegula/error.hpp"
#include "tegula/files.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
// How far into a file a title may push its header.
constexpr std::size_t bytes_that_tell_the_format = 4096;

std::string extension_of(const std::string& path) {
  const std::filesystem::path name = lower_case(path);
  return (name.extension() == ".gz" ? name.stem() : name).extension();
}

// Trimmed, and without the blank ones.
std::vector<std::string_view> first_lines(InputFile& file) {
  std::vector<std::string_view> lines;
  for (std::string_view start = file.peek(bytes_that_tell_the_format); !start.empty();) {
    const std::string_view line = start.substr(0, start.find_first_of("\r\n"));
    if (!trimmed(line).empty()) lines.push_back(trimmed(line));
    start.remove_prefix(std::min(start.size(), line.size() + 1));
  }
  return lines;
}

auto* text_reader_for(InputFile& file, const ReadOptions& options) {
  const std::vector<std::string_view> lines = first_lines(file);
  const std::string extension = extension_of(file.path());
  if (options.points && extension == ".obj") return read_obj;
  if (options.points && extension == ".vert") return read_vert;
  if (std::ranges::any_of(lines, is_matrix_market_banner)) return read_matrix_market;
  if (starts_as_harwell_boeing(lines)) return read_harwell_boeing;
  // Without its banner, a list of coordinates would pass for a table of three columns.
  if (extension == ".mtx" || extension == ".mm") return read_matrix_market;
  if (extension == ".npy") file.fail("this is not a .npy file, or it is truncated");
  // Where a vector may be meant, the same numbers are one.
  return !options.may_be_vector && starts_as_inla(lines, extension == ".dat") ? read_inla : read_delimited;
}

std::function<void(OutputFile&, const FileMatrix&)> writer_for(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".mtx") return write_matrix_market;
  if (extension == ".npy") return write_npy;
  if (extension != ".csv" && extension != ".txt") {
    throw InvalidInput(fmt::format("{}: the output's name must end in .mtx, .npy, .csv or .txt", path));
  }
  return [separator = extension == ".csv" ? ',' : ' '](OutputFile& file, const FileMatrix& matrix) {
    write_delimited(file, matrix, separator);
  };
}

}  // namespace

void require_memory(const InputFile& file, double bytes, const ReadOptions& options) {
  if (bytes <= options.available_bytes) return;
  throw OutOfResources(
      fmt::format("{}: the matrix does not fit in memory: reading it needs {}, and {} is available",
                  file.path(), format_bytes(bytes), format_bytes(options.available_bytes)));
}

Complex require_finite(const InputFile& file, Index line, std::string_view text,
                       std::optional<Complex> value) {
  if (!value) file.fail_at(line, excerpt(text) + " is not a number");
  if (!is_finite(*value)) file.fail_at(line, excerpt(text) + " is not a finite number");
  return *value;
}

FileMatrix read_matrix_file(const std::string& path, const ReadOptions& options) {
  InputFile file(path, options.sums);
  if (file.peek(byte_order_mark.size()) == byte_order_mark) file.take(byte_order_mark.size());
  if (file.peek(1).empty()) file.fail("the file is empty");
  if (file.peek(4) == "PK\3\4")
    file.fail("this is a zip archive, such as .npz or .xlsx; save the matrix as .npy or .csv");
  FileMatrix matrix =
      (file.peek(npy_magic.size()) == npy_magic ? read_npy : text_reader_for(file, options))(file, options);
  if (!file.line_was_ended())
    matrix.notes.emplace_back("the last line has no line end, so its last number may be cut short");
  matrix.own = options.own;
  matrix.checksum = file.checksum();
  return matrix;
}

void write_matrix(const std::string& path, const FileMatrix& matrix) {
  const auto write = writer_for(path);
  OutputFile file(path);
  write(file, matrix);
  file.commit();
}

}  // namespace tegula::detail

void tegula::check_output_format(const std::string& path, bool sparse) {
  if (sparse && detail::extension_of(path) != ".mtx")
    throw InvalidInput(path + ": a list of entries can be written only as .mtx");
  detail::writer_for(path);
}
