#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "core/base/bytes.hpp"
#include "io/matrix/stored_array.hpp"
#include "io/matrix/value_list.hpp"
#include "io/text/text.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t longest_header = 65535;

double decode_half(const char* bytes) {
  const auto bits = static_cast<unsigned>(decode<std::uint16_t>(bytes));
  const auto exponent = static_cast<int>(bits >> 10U & 31U);
  const double fraction = (bits & 1023U) + (exponent == 0 ? 0 : 1024);
  const double magnitude = exponent == 31 ? INFINITY : std::ldexp(fraction, std::max(exponent, 1) - 25);
  return bits >> 15U == 0 ? magnitude : -magnitude;
}

NumberType number_type(const InputFile& file, std::string_view description) {
  static const std::map<std::string_view, NumberType> types{
      {"f2", {2, decode_half}},           {"f4", {4, decode<float>}},
      {"f8", {8, decode<double>}},        {"c8", {4, decode<float>}},
      {"c16", {8, decode<double>}},       {"b1", {1, decode<std::uint8_t>}},
      {"i1", {1, decode<std::int8_t>}},   {"i2", {2, decode<std::int16_t>}},
      {"i4", {4, decode<std::int32_t>}},  {"i8", {8, decode<std::int64_t>}},
      {"u1", {1, decode<std::uint8_t>}},  {"u2", {2, decode<std::uint16_t>}},
      {"u4", {4, decode<std::uint32_t>}}, {"u8", {8, decode<std::uint64_t>}}};
  const auto type = description.find_first_of("<>|=") == 0 ? types.find(description.substr(1)) : types.end();
  if (description == "|O")
    file.fail(
        "the array holds Python objects, as numpy.save leaves a sparse matrix; write that with "
        "scipy.sparse.save_npz");
  if (type == types.end()) {
    file.fail(fmt::format("the type {} is not a real, complex or integer type of up to 64 bits",
                          excerpt(description)));
  }
  return {type->second.bytes, type->second.decode, description[0] == '>'};
}

std::string_view take_exactly(InputFile& file, std::size_t bytes) {
  const std::string_view taken = file.take(bytes);
  if (taken.size() < bytes) file.fail("the file is truncated");
  return taken;
}

std::string read_dictionary(InputFile& file) {
  const char version = take_exactly(file, npy_magic.size() + 2)[npy_magic.size()];
  if (version < 1 || version > 3)
    file.fail(fmt::format(".npy version {} is unknown", static_cast<int>(version)));
  const double length = version == 1 ? decode<std::uint16_t>(take_exactly(file, 2).data())
                                     : decode<std::uint32_t>(take_exactly(file, 4).data());
  if (length > longest_header) file.fail(fmt::format("the header is longer than {} bytes", longest_header));
  std::string header(take_exactly(file, static_cast<std::size_t>(length)));
  std::erase(header, ' ');
  std::ranges::replace(header, '"', '\'');
  return header;
}

// The header is a Python dictionary. This gives what stands between a key, with `opening`, and `closing`.
std::string_view header_value(const InputFile& file, std::string_view header, std::string_view key,
                              std::string_view opening, std::string_view closing) {
  const std::string prefix = fmt::format("'{}':{}", key, opening);
  const std::size_t start = header.find(prefix);
  if (start == std::string::npos)
    file.fail(fmt::format("the header's '{}' is missing, or not that of a plain array", key));
  header.remove_prefix(start + prefix.size());
  return header.substr(0, header.find_first_of(closing));
}

std::vector<Index> sizes_in(const InputFile& file, std::string_view shape) {
  std::vector<Index> sizes;
  for (std::string_view rest = shape; !rest.empty();) {
    const std::string_view size = rest.substr(0, rest.find(','));
    // Python 2 wrote 3L.
    sizes.push_back(parse_index(size.substr(0, size.find('L'))).value_or(-1));
    if (sizes.back() < 0) file.fail(fmt::format("the shape {} is not a list of sizes", excerpt(shape)));
    rest.remove_prefix(std::min(rest.size(), size.size() + 1));
  }
  return sizes;
}

constexpr std::string_view too_long = "there is more data than the header announces";

/// Names an entry by the place of one of its numbers in the file.
struct Judge {
  std::string path;
  Index parts;
  Index line_length;
  bool by_rows;

  void require_finite(std::span<const double> numbers, Index first) const {
    const auto bad = std::ranges::find_if(numbers, [](double x) { return !std::isfinite(x); });
    if (bad == numbers.end()) return;
    const auto [line, k] = std::div((first + (bad - numbers.begin())) / parts, line_length);
    throw InvalidInput(fmt::format("{}: the entry in row {}, column {} is not a finite number", path,
                                   (by_rows ? line : k) + 1, (by_rows ? k : line) + 1));
  }
};

auto reader_of_blocks(const std::shared_ptr<const StoredArray>& array, const Judge& judge) {
  return [array, judge](const Window& window, FileMatrix& block) {
    const Window lines = block.by_rows ? window.transposed() : window;
    const Index length = lines.rows * judge.parts;
    block.values.resize(lines.columns * length);
    for (Index line = 0; line < lines.columns; ++line) {
      const Index first = ((lines.column + line) * judge.line_length + lines.row) * judge.parts;
      const auto numbers = std::span(block.values).subspan(line * length, length);
      array->read(first, length, numbers.data());
      judge.require_finite(numbers, first);
    }
  };
}

}  // namespace

NpyHeader read_npy_header(InputFile& file) {
  if (file.peek(npy_magic.size()) != npy_magic) file.fail("this is not a .npy file, or it is truncated");
  const std::string header = read_dictionary(file);
  const std::string_view type = header_value(file, header, "descr", "'", "'");
  const std::string_view order = header_value(file, header, "fortran_order", "", ",}");
  if (order != "True" && order != "False")
    file.fail("the header's 'fortran_order' is neither True nor False");
  return {std::string(type), order == "False", sizes_in(file, header_value(file, header, "shape", "(", ")"))};
}

FileMatrix read_npy(InputFile& file, const ReadOptions& options) {
  return read_npy_values(file, read_npy_header(file), options);
}

FileMatrix read_npy_values(InputFile& file, const NpyHeader& header, const ReadOptions& options) {
  const NumberType type = number_type(file, header.type);
  std::vector<Index> sizes = header.shape;
  if (sizes.size() > 2)
    file.fail(fmt::format("the array has {} dimensions, and a matrix has 2", sizes.size()));
  sizes.resize(2, 1);
  FileMatrix matrix{.rows = sizes[0],
                    .columns = sizes[1],
                    .complex = header.type[1] == 'c',
                    .format = "NumPy",
                    .by_rows = header.by_rows};

  const Index parts = matrix.parts();
  const Judge judge{file.path(), parts, matrix.line_length(), matrix.by_rows};
  const double numbers =
      static_cast<double>(matrix.rows) * static_cast<double>(matrix.columns) * static_cast<double>(parts);
  // Then the workers read it, each the tiles that it needs.
  constexpr double many_numbers = 1 << 18;
  const bool fits = numbers * sizeof(double) <= options.largest_loaded;
  const bool is_for_tiles = options.role == Role::square || options.role == Role::rectangular;
  if (const auto rest = file.rest_on_disk(); rest && (!fits || (is_for_tiles && numbers > many_numbers))) {
    const double extra = static_cast<double>(rest->second) - numbers * static_cast<double>(type.bytes);
    if (extra != 0) file.fail(extra < 0 ? "the file is truncated" : too_long);
    const auto array = std::make_shared<const StoredArray>(file.path(), rest->first, type);
    matrix.elsewhere = reader_of_blocks(array, judge);
    if (fits && type.decode == decode<double> && !type.big_endian)
      matrix.mapped = array->mapped(rest->second);
    return matrix;
  }

  ValueList list(file, matrix, options);
  list.expect(numbers, true);
  const Index count = matrix.rows * matrix.columns * parts;
  constexpr Index batch = 8192;
  for (Index first = 0; first < count; first += batch) {
    const Index length = std::min(batch, count - first);
    std::string bytes(take_exactly(file, length * type.bytes));
    matrix.values.resize(matrix.values.size() + length);
    const auto decoded = std::span(matrix.values).last(length);
    type.decode_all(bytes, decoded.data());
    judge.require_finite(decoded, first);
    list.pass_on();
  }
  if (!file.peek(1).empty()) file.fail(too_long);
  list.finish();
  return matrix;
}

void write_npy(OutputFile& file, const FileMatrix& matrix) {
  const bool vector = matrix.columns == 1;
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': {}, 'shape': ({},{}), }}",
                                   matrix.complex ? "c16" : "f8", matrix.by_rows || vector ? "False" : "True",
                                   matrix.rows, vector ? "" : fmt::format(" {}", matrix.columns));
  // The data starts at a multiple of 64 bytes, after the magic, the version, the header's length and this.
  constexpr std::size_t length = 128 - npy_magic.size() - 4;
  header.resize(length - 1, ' ');
  file.write(std::string(npy_magic) + std::string{1, 0, length, 0} + header + '\n');
  matrix.for_each_part(matrix.by_rows, {}, [&](const Window& /*window*/, const FileMatrix& part) {
    file.write(bytes_of(part.values));
  });
}

}  // namespace tegula::detail
