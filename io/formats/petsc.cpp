// PETSc's matrices and vectors: its binary files, and the scripts that it writes for MATLAB.

#include <fmt/format.h>

#include "io/containers/array_choice.hpp"
#include "io/containers/plain_file.hpp"
#include "io/matrix/entry_list.hpp"
#include "io/matrix/stored_array.hpp"
#include "io/matrix/value_list.hpp"
#include "io/text/text.hpp"

namespace tegula::detail {
namespace {

constexpr double matrix_class = 1211216;
constexpr double vector_class = 1211214;
constexpr double index_set_class = 1211218;

// Those of a build of PETSc are 32 or 64 bits wide.
std::optional<NumberType> integers_of(std::string_view start) {
  for (const NumberType type :
       {NumberType{4, decode<std::int32_t>, true}, NumberType{8, decode<std::int64_t>, true}}) {
    std::string bytes(start.substr(0, type.bytes));
    double first = 0;
    if (bytes.size() == type.bytes) type.decode_all(bytes, &first);
    if (first == matrix_class || first == vector_class) return type;
  }
  return std::nullopt;
}

/// Numbers that are read in order, some at a time.
class NumberStream {
 public:
  NumberStream(const PlainFile& file, Index offset, NumberType type)
      : array_(file.path(), offset, type),
        available_((file.size() - offset) / static_cast<Index>(type.bytes)) {}

  /// NaN at the file's end.
  double next() {
    constexpr Index at_most = 8192;
    if (used_ == batch_.size()) {
      if (first_ >= available_) return NAN;
      batch_.resize(std::min({at_most, 2 * std::ssize(batch_) + 4, available_ - first_}));
      array_.read(first_, std::ssize(batch_), batch_.data());
      first_ += std::ssize(batch_);
      used_ = 0;
    }
    return batch_[used_++];
  }

 private:
  StoredArray array_;
  Index available_;
  Index first_ = 0;
  std::vector<double> batch_;
  std::size_t used_ = 0;
};

/// A sparse matrix has its rows' lengths, then its entries' columns. All end with their values, by rows.
struct PetscObject {
  bool is_vector = false;
  Index rows = 0;
  Index columns = 0;
  std::optional<Index> listed;
  Index indices_at = 0;
  Index values_at = 0;
};

class PetscReader {
 public:
  PetscReader(InputFile& file, const ReadOptions& options) : file_(file), options_(options) {}

  // Nothing says whether the values are complex, but only one size fills the file.
  FileMatrix read() {
    if (!lists_objects(1) && !lists_objects(2))
      file_.fail("this PETSc file is truncated or damaged, or its values are not in double precision");
    ArrayChoice choice(file_, options_);
    std::array<Index, 2> seen{};
    for (const PetscObject& object : objects_) {
      const Index number = ++seen.at(object.is_vector ? 1 : 0);
      choice.offer(fmt::format("{}{}", object.is_vector ? "vector" : "matrix", number),
                   object.is_vector == (options_.role == Role::vectors));
    }
    const PetscObject& object = objects_[choice.chosen()];
    return object.listed ? read_list(object, *object.listed) : read_array(object);
  }

 private:
  bool lists_objects(int parts) {
    constexpr std::size_t most_objects = 100'000;
    const auto integer = static_cast<double>(integers_.bytes);
    parts_ = parts;
    objects_.clear();
    for (Index offset = 0; offset < plain_.size() && objects_.size() <= most_objects;) {
      NumberStream header(plain_, offset, integers_);
      const double kind = header.next();
      const bool is_matrix = kind == matrix_class;
      const double rows = header.next();
      const double columns = is_matrix ? header.next() : 1;
      const double listed = is_matrix ? header.next() : -1;
      if (!(is_matrix || kind == vector_class || kind == index_set_class) ||
          !(rows >= 0 && columns >= 0 && listed >= -1) ||
          std::max(rows, columns) > std::numeric_limits<std::int32_t>::max())
        return false;
      const double indices_at = static_cast<double>(offset) + (is_matrix ? 4 : 2) * integer;
      const double values_at = indices_at + (listed < 0 ? 0 : (rows + listed) * integer);
      const double end = values_at + (listed < 0 ? rows * columns : listed) *
                                         (kind == index_set_class ? integer : parts * 8.0);
      if (end > static_cast<double>(plain_.size())) return false;
      if (kind != index_set_class)
        objects_.push_back({!is_matrix, static_cast<Index>(rows), static_cast<Index>(columns),
                            listed < 0 ? std::nullopt : std::optional(static_cast<Index>(listed)),
                            static_cast<Index>(indices_at), static_cast<Index>(values_at)});
      offset = static_cast<Index>(end);
    }
    return true;
  }

  [[nodiscard]] Complex next_value(NumberStream& values) const {
    return {values.next(), parts_ == 2 ? values.next() : 0};
  }

  FileMatrix read_array(const PetscObject& object) {
    FileMatrix matrix{.rows = object.rows,
                      .columns = object.columns,
                      .complex = parts_ == 2,
                      .format = "PETSc",
                      .by_rows = true};
    ValueList list(file_, matrix, options_);
    list.expect(static_cast<double>(object.rows * object.columns * parts_), true);
    NumberStream values(plain_, object.values_at, doubles_);
    for (Index k = 0; k < object.rows * object.columns; ++k) list.add(next_value(values), k);
    list.finish();
    return matrix;
  }

  FileMatrix read_list(const PetscObject& object, Index count) {
    ListOfNumbers list(file_, {object.rows, object.columns}, count, parts_ == 2, options_);
    NumberStream lengths(plain_, object.indices_at, integers_);
    NumberStream columns(plain_, object.indices_at + object.rows * static_cast<Index>(integers_.bytes),
                         integers_);
    NumberStream values(plain_, object.values_at, doubles_);
    double end = 0;
    list.for_each_in(
        object.rows, [&](Index row) { return row == 0 ? 0 : end += lengths.next(); }, count,
        [&](Index row, Index /*k*/) {
          list.add(static_cast<double>(row), columns.next(), next_value(values));
        });
    if (end != static_cast<double>(count))
      file_.fail("this PETSc file is damaged: its rows have fewer entries than it announces");
    return list.finish("PETSc");
  }

  InputFile& file_;
  const ReadOptions& options_;
  NumberType integers_ = integers_of(file_.peek(sizeof(Index))).value_or(NumberType{});
  NumberType doubles_{8, decode<double>, true};
  PlainFile plain_{file_, options_};
  int parts_ = 1;
  std::vector<PetscObject> objects_;
};

}  // namespace

bool starts_as_petsc_binary(std::string_view start) { return integers_of(start).has_value(); }

FileMatrix read_petsc_binary(InputFile& file, const ReadOptions& options) {
  return PetscReader(file, options).read();
}

bool starts_as_petsc_text(std::span<const std::string_view> lines) {
  return !lines.empty() && (lines[0].starts_with("%Mat Object") || lines[0].starts_with("%Vec Object"));
}

// Comments give the sizes, and the numbers stand between `NAME = [` and `];`. Triplets are named zzz.
FileMatrix read_petsc_text(InputFile& file, const ReadOptions& options) {
  std::array<Index, 3> sizes{-1, -1, -1};
  std::optional<std::string_view> line;
  while ((line = file.next_line()) && !trimmed(*line).ends_with('[')) {
    const std::vector<std::string_view> words = words_in(*line);
    const auto size = [&](std::size_t k) {
      return k < words.size() ? parse_index(words[k]).value_or(-1) : -1;
    };
    if (words.size() > 1 && words[1] == "Size") sizes = {size(3), size(4), sizes[2]};
    // It counts an entry that only marks the last row and column.
    if (line->starts_with("zzz = zeros("))
      sizes[2] = parse_index(line->substr(0, line->find(',')).substr(line->find('(') + 1)).value_or(-1);
  }
  if (!line) file.fail("this script from PETSc is truncated");
  const bool has_triplets = line->starts_with("zzz");
  ReadOptions plain = options;
  plain.form = {.format = FileFormat::table,
                .header = false,
                .decimal = DecimalMark::point,
                .flag_prefix = options.form.flag_prefix};
  InputFile numbers = file.lines_before("]");
  FileMatrix matrix = has_triplets ? read_triplets(numbers, plain, 1, sizes) : read_delimited(numbers, plain);
  if (!file.next_line()) file.fail("this script from PETSc is truncated");
  while ((line = file.next_line())) {
    if (starts_as_petsc_text(std::span(&*line, 1)))
      file.fail_here("a second object follows; write each to a file of its own, or all to a binary one");
  }
  matrix.format = "PETSc text";
  return matrix;
}

}  // namespace tegula::detail
