#include "io/formats/matrix_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "io/formats/formats.hpp"
#include "io/matrix/columns.hpp"
#include "io/text/text.hpp"
#include "io/text/utf16.hpp"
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

using Reader = FileMatrix (*)(InputFile&, const ReadOptions&);

// Matrix Market's banner also says whether a triangle is left out.
FileMatrix read_as_triplets(InputFile& file, const ReadOptions& options) {
  if (std::ranges::any_of(first_lines(file), is_matrix_market_banner))
    return read_matrix_market(file, options);
  return read_triplets(file, options, options.form.format == FileFormat::triplets ? 1 : 0);
}

Reader text_reader_for(InputFile& file, const ReadOptions& options) {
  constexpr std::array<Reader, 7> named{nullptr,          read_delimited,     read_as_triplets,
                                        read_as_triplets, read_matrix_market, read_harwell_boeing,
                                        read_inla};
  const std::vector<std::string_view> lines = first_lines(file);
  const std::string extension = extension_of(file.path());
  // These say themselves where their triplets or their table are.
  if (starts_as_octave(lines)) return read_octave;
  if (starts_as_petsc_text(lines)) return read_petsc_text;
  if (const Reader reader = named.at(static_cast<int>(options.form.format))) return reader;
  if (options.role == Role::points && extension == ".obj") return read_obj;
  if (options.role == Role::points && extension == ".vert") return read_vert;
  if (std::ranges::any_of(lines, is_matrix_market_banner)) return read_matrix_market;
  if (starts_as_harwell_boeing(lines)) return read_harwell_boeing;
  // Without its banner, a list of coordinates would pass for a table of three columns.
  if (extension == ".mtx" || extension == ".mm") return read_matrix_market;
  if (extension == ".npy" || extension == ".npz")
    file.fail(fmt::format("this is not a {} file, or it is truncated", extension));
  // Where a vector may be meant, the same numbers are one.
  return options.role == Role::square && starts_as_inla(lines, extension == ".dat") ? read_inla
                                                                                    : read_delimited;
}

Reader reader_for(InputFile& file, const ReadOptions& options) {
  const std::string_view start = file.peek(bytes_that_tell_the_format);
  if (start.starts_with(npy_magic)) return read_npy;
  if (starts_as_petsc_binary(start)) return read_petsc_binary;
  refuse_foreign(file);
  return text_reader_for(file, options);
}

// A table's reader takes them itself, since the others may hold text.
bool takes_columns(InputFile& file, Reader reader) {
  return reader == read_delimited ||
         (reader == read_as_triplets && std::ranges::none_of(first_lines(file), is_matrix_market_banner));
}

std::pair<std::string, std::string> file_and_array(const std::string& path) {
  std::error_code ignored;
  const std::size_t colon = path.rfind(':');
  if (colon == std::string::npos || std::filesystem::exists(path, ignored)) return {path, ""};
  const std::string file = path.substr(0, colon);
  if (file != "-" && !std::filesystem::exists(file, ignored)) return {path, ""};
  return {file, path.substr(colon + 1)};
}

std::function<void(OutputFile&, const FileMatrix&)> writer_for(const std::string& path, bool sparse) {
  const std::string extension = path != "-" ? extension_of(path) : sparse ? ".mtx" : ".txt";
  if (sparse && extension != ".mtx")
    throw InvalidInput(path + ": a list of entries can be written only as .mtx");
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

std::string ReadOptions::setting(std::string_view field, std::string_view value) const {
  return form.flag_prefix.empty() ? fmt::format("the form's {} as {}", field, value)
                                  : fmt::format("{}{} {}", form.flag_prefix, field, value);
}

FileMatrix read_unpacked(InputFile& given, const ReadOptions& options) {
  std::optional<InputFile> transcoded;
  InputFile& file = starts_as_utf16(given.peek(2)) ? transcoded.emplace(from_utf16(given)) : given;
  if (file.peek(byte_order_mark.size()) == byte_order_mark) file.take(byte_order_mark.size());
  if (file.peek(1).empty()) file.fail("the file is empty");
  const Reader reader = reader_for(file, options);
  if (!options.array.empty() && reader != read_octave && reader != read_petsc_binary)
    file.fail(fmt::format("the file holds one array, which has no name, so leave out :{}", options.array));
  FileMatrix matrix =
      takes_columns(file, reader) ? reader(file, options) : with_columns(file, options, reader);
  if (!file.line_was_ended())
    matrix.notes.emplace_back("the last line has no line end, so its last number may be cut short");
  return matrix;
}

FileMatrix read_matrix_file(const std::string& path, const ReadOptions& given) {
  // Text takes up to four times the room of its numbers.
  constexpr double unpacked_beside_room = 8;
  ReadOptions options = given;
  std::string name;
  std::tie(name, options.array) = file_and_array(path);
  InputFile file(name, options.sums);
  file.limit_unpacked(std::max<double>(
      InputFile::piece_bytes, unpacked_beside_room * options.own.count *
                                  (options.available_bytes + (options.scratch ? options.scratch_bytes : 0))));
  constexpr std::size_t tar_magic = 257;
  const std::string_view start = file.peek(2 * tar_magic);
  const bool is_archive =
      start.starts_with("PK\3\4") || start.substr(std::min(tar_magic, start.size())).starts_with("ustar");
  // The oldest version has no mark, and starts with a small integer.
  const bool is_mat = start.find('\0') != std::string::npos &&
                      (start.starts_with("MATLAB ") ||
                       (extension_of(name) == ".mat" && start.find(std::string(2, '\0')) <= 2));
  FileMatrix matrix = is_mat       ? with_columns(file, options, read_mat)
                      : is_archive ? read_archive(file, options)
                                   : read_unpacked(file, options);
  matrix.own = options.own;
  matrix.checksum = file.checksum();
  return matrix;
}

void write_matrix(const std::string& path, const FileMatrix& matrix) {
  const auto write = writer_for(path, matrix.sparse);
  OutputFile file(path);
  write(file, matrix);
  file.commit();
}

}  // namespace tegula::detail

void tegula::check_output_format(const std::string& path, bool sparse) { detail::writer_for(path, sparse); }

std::string tegula::file_in(const std::string& path) { return detail::file_and_array(path).first; }
