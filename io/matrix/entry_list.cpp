#include "io/matrix/entry_list.hpp"

#include <fmt/format.h>

#include "core/base/anywhere.hpp"
#include "core/base/pointer_range.hpp"
#include "core/base/threads.hpp"
#include "io/text/pieces.hpp"
#include "io/text/text.hpp"

namespace tegula::detail {

void check_symmetry(const InputFile& file, const FileMatrix& matrix, Symmetry symmetry) {
  if (symmetry == Symmetry::general || matrix.rows == matrix.columns) return;
  file.fail_here(fmt::format("a {} x {} matrix is not square, so it cannot have a symmetry", matrix.rows,
                             matrix.columns));
}

void expect_entries(const InputFile& file, FileMatrix& matrix, Index count, Symmetry symmetry,
                    const ReadOptions& options) {
  const int copies = symmetry == Symmetry::general ? 1 : 2;
  // Shares are not quite equal, and each entry is held twice while they are sorted.
  const double share = std::min(1.0, 1.1 / options.own.count) * static_cast<double>(count) * copies;
  require_memory(file,
                 2 * share * static_cast<double>(2 * sizeof(std::int32_t) + matrix.parts() * sizeof(double)),
                 options);
  if (std::max(matrix.rows, matrix.columns) > std::numeric_limits<std::int32_t>::max())
    file.fail_here("a list of entries can have at most 2147483647 rows and columns");
  matrix.sparse = true;
  matrix.own = options.own;
  matrix.entries.parts = static_cast<int>(matrix.parts());
}

void complete_entries(const InputFile& file, FileMatrix& matrix, Symmetry symmetry, int threads,
                      std::vector<EntryList> lists) {
  constexpr Index at_once = 1 << 16;
  const int parts = matrix.entries.parts;
  lists.push_back(std::move(matrix.entries));
  EntryList listed = sorted(std::move(lists), parts, threads);
  std::vector<EntryList> whole(divided_up(listed.size(), at_once), EntryList{.parts = parts});
  in_parallel(threads, std::ssize(whole), [&](Index run) {
    for (Index k = run * at_once; k < std::min(listed.size(), (run + 1) * at_once); ++k) {
      const auto [i, j, value] = listed[k];
      if (!is_finite(value))
        file.fail(fmt::format("the entries at ({}, {}) add up to infinity", i + 1, j + 1));
      if (symmetry == Symmetry::general) continue;
      // Some programs would add the two, and others keep one.
      if (i < j && value != 0.0 && listed.at(j, i) != 0.0) {
        file.fail(fmt::format(
            "both ({0}, {1}) and ({1}, {0}) are listed; list one triangle, or mark the matrix as general",
            j + 1, i + 1));
      }
      whole[run].push_back({i, j, value});
      if (i != j) whole[run].push_back({j, i, across_diagonal(value, symmetry)});
    }
  });
  if (symmetry != Symmetry::general) {
    listed = {};
    listed = sorted(std::move(whole), parts, threads);
  }
  matrix.entries = std::move(listed);
}

Index parse_position(const InputFile& file, std::string_view word, Index size, Index base,
                     std::string_view what) {
  const std::optional<Index> index = parse_index(word);
  if (!index || *index < base || *index - base >= size) {
    file.fail_here(fmt::format("the {} index {} is not a whole number from {} to {}", what, excerpt(word),
                               base, size - 1 + base));
  }
  return *index - base;
}

std::string_view CompressedColumns::next(std::string_view kind, Index done, Index count) {
  const std::optional<std::string_view> word = next_();
  if (!word) fail_as_truncated(file_, kind, done, count);
  return *word;
}

void CompressedColumns::read_pointers() {
  for (Index j = 0; j <= matrix_.columns; ++j) {
    const std::string_view word = next("columns' pointers", j, matrix_.columns);
    const PointerRange range(j, matrix_.columns, base_ + (j == 0 ? 0 : starts_.back()), count_, base_);
    const Index pointer = parse_index(word).value_or(-1);
    if (!range.holds(pointer)) {
      file_.fail_here(
          fmt::format("column pointer {} is {}, but must be {}", j + 1, excerpt(word), range.text()));
    }
    starts_.push_back(pointer - base_);
  }
}

void CompressedColumns::read_row_indices() {
  for (Index k = 0; k < count_; ++k)
    rows_.push_back(parse_position(file_, next("row indices", k, count_), matrix_.rows, base_, "row"));
}

void CompressedColumns::read_values(const Values& values, int threads, std::string_view begun) {
  struct Parsed {
    Index count = 0;
    std::vector<double> numbers = {};
  };
  const Index parts = values.parse ? matrix_.parts() : 0;
  const auto parse_line = [&](const InputFile& piece, std::string_view line, Index before, Parsed& parsed) {
    for (const std::string& field : values.fields(line)) {
      if (before + parsed.count++ == count_ * parts)
        piece.fail_here(fmt::format("there are more values than the {} announced", count_));
      parsed.numbers.push_back(values.parse(piece, field));
    }
  };
  Index k = 0;
  Index j = 0;
  const auto add = [&](Complex value) {
    while (starts_[j + 1] <= k) ++j;
    const Entry entry{rows_[k++], j, value};
    above_ = above_ || entry.row < j;
    below_ = below_ || entry.row > j;
    keep_own(matrix_.entries, matrix_.own, entry);
  };
  std::optional<double> real_part;
  const auto take = [&](const Parsed& parsed) {
    for (const double number : parsed.numbers) {
      if (parts == 2 && !real_part) {
        real_part = number;
      } else {
        add(real_part ? Complex(*real_part, number) : number);
        real_part.reset();
      }
    }
  };
  Parsed first;
  parse_line(file_, begun, 0, first);
  take(first);
  const auto parse = [&](InputFile& piece, Index before) {
    Parsed parsed;
    for (std::optional<std::string_view> line;
         !(values.may_go_on && first.count + before + parsed.count == count_ * parts) &&
         (line = piece.next_line());)
      parse_line(piece, *line, first.count + before, parsed);
    return parsed;
  };
  parse_in_pieces(file_, threads, count_ * parts - first.count, parse, take);
  while (parts == 0 && k < count_) add(1);
  if (k < count_) fail_as_truncated(file_, "values", k, count_);
  rows_ = std::vector<Index>();
}

ListOfNumbers::ListOfNumbers(const InputFile& file, std::pair<double, double> shape, Index count,
                             bool complex, const ReadOptions& options)
    : file_(file), options_(options) {
  const auto size_of = [&](double size) {
    if (!(size >= 0 && size <= std::numeric_limits<std::int32_t>::max()) || size != std::floor(size))
      file.fail(fmt::format("a list of entries can have 0 to 2147483647 rows and columns, and not {}", size));
    return static_cast<Index>(size);
  };
  matrix_ = {.rows = size_of(shape.first), .columns = size_of(shape.second), .complex = complex};
  expect_entries(file, matrix_, count, Symmetry::general, options);
}

void ListOfNumbers::add(double row, double column, Complex value, Index base) {
  ++added_;
  const auto place = [&](double index, Index size, const char* what) {
    if (index >= static_cast<double>(base) && index < static_cast<double>(size + base) &&
        index == std::floor(index))
      return static_cast<Index>(index) - base;
    file_.fail(fmt::format("entry {} has the {} index {}, which is not a whole number from {} to {}{}",
                           added_, what, index, base, size - 1 + base,
                           index == 0 && base == 1 ? "; if the file counts from 0, give " +
                                                         options_.setting("format", "triplets0")
                                                   : ""));
  };
  const Entry entry{place(row, matrix_.rows, "row"), place(column, matrix_.columns, "column"), value};
  if (!is_finite(value))
    file_.fail(fmt::format("the entry in row {}, column {} is not a finite number", entry.row + 1,
                           entry.column + 1));
  keep_own(matrix_.entries, matrix_.own, entry);
}

void ListOfNumbers::for_each_in(Index lines, const std::function<double(Index)>& pointer, Index count,
                                const std::function<void(Index, Index)>& visit) const {
  for (Index line = 0, k = 0; line <= lines; ++line) {
    const double end = pointer(line);
    if (!(end >= static_cast<double>(k) && end <= static_cast<double>(line == 0 ? 0 : count)) ||
        end != std::floor(end))
      file_.fail(fmt::format("the file is damaged: pointer {} is {}, after {}, for {} entries", line + 1, end,
                             k, count));
    for (; static_cast<double>(k) < end; ++k) visit(line - 1, k);
  }
}

FileMatrix ListOfNumbers::finish(std::string format) {
  matrix_.format = std::move(format);
  complete_entries(file_, matrix_, Symmetry::general, options_.threads);
  return std::move(matrix_);
}

void fail_as_truncated(const InputFile& file, std::string_view kind, Index done, Index count) {
  file.fail_here(fmt::format("the file is truncated: it ends after {} of {} {}", done, count, kind));
}

}  // namespace tegula::detail
