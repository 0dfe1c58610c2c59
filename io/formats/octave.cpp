// Octave's text: for each variable, lines of `# key: value`, and then its numbers.

#include <fmt/format.h>

#include <map>

#include "io/containers/array_choice.hpp"
#include "io/matrix/entry_list.hpp"
#include "io/text/text.hpp"

namespace tegula::detail {
namespace {

constexpr std::string_view name_key = "# name: ";

FileMatrix diagonal_from(const InputFile& file, const FileMatrix& column, Index rows, Index columns,
                         const ReadOptions& options) {
  if (column.columns != 1 || column.rows != std::min(rows, columns))
    fail_as_truncated(file, "values", column.rows, std::min(rows, columns));
  ListOfNumbers list(file, {rows, columns}, column.rows, column.complex, options);
  for (Index k = 0; k < column.rows; ++k)
    list.add(static_cast<double>(k), static_cast<double>(k), column(k, 0));
  return list.finish("");
}

FileMatrix read_variable(InputFile& file, const ReadOptions& options) {
  std::map<std::string, std::string, std::less<>> keys{{"type", ""}};
  while (file.peek(2) == "# " && keys.size() < 8) {
    const std::string_view line = file.next_line().value_or("# ").substr(2);
    const std::size_t colon = line.find(':');
    keys[std::string(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
  }
  const std::string type = keys["type"];
  const auto size = [&](const char* key) {
    return type.ends_with("scalar") ? 1 : parse_index(keys[key]).value_or(-1);
  };
  const Index rows = size("rows");
  const Index columns = size("columns");
  if (std::min(rows, columns) < 0 || !(type.ends_with("matrix") || type.ends_with("scalar")))
    file.fail_here(fmt::format("Octave's type {} is not read from text; save it with -v7", excerpt(type)));
  ReadOptions plain = options;
  plain.form = {.format = FileFormat::table,
                .header = false,
                .decimal = DecimalMark::point,
                .flag_prefix = options.form.flag_prefix};
  plain.role = Role::any;
  if (type.find("sparse") != std::string::npos)
    return read_triplets(file, plain, 1, std::array{rows, columns, size("nnz")});
  if (type.find("diagonal") != std::string::npos)
    return diagonal_from(file, read_delimited(file, plain.for_part(plain.form)), rows, columns, options);
  FileMatrix table = read_delimited(file, plain);
  if (table.rows != rows || table.columns != columns)
    file.fail_here(fmt::format("a {} x {} matrix is announced, but one of {} x {} follows", rows, columns,
                               table.rows, table.columns));
  return table;
}

}  // namespace

bool starts_as_octave(std::span<const std::string_view> lines) {
  const auto name =
      std::ranges::find_if(lines, [](std::string_view line) { return line.starts_with(name_key); });
  return lines.end() - name > 1 && name[1].starts_with("# type: ");
}

FileMatrix read_octave(InputFile& file, const ReadOptions& options) {
  ArrayChoice choice(file, options);
  while (const std::optional<std::string_view> line = file.next_line()) {
    if (!trimmed(*line).starts_with(name_key)) continue;
    const std::string name(trimmed(*line).substr(name_key.size()));
    choice.offer(name, false, [&] {
      InputFile variable = file.lines_before(std::string(name_key));
      FileMatrix matrix = read_variable(variable, options);
      matrix.format = "Octave text";
      return matrix;
    });
  }
  return choice.result();
}

}  // namespace tegula::detail
