#include "io/matrix/entry_list.hpp"

#include <fmt/format.h>

#include "core/base/anywhere.hpp"
#include "core/base/pointer_range.hpp"
#include "core/base/threads.hpp"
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

void CompressedColumns::read_values(const std::function<double(std::string_view)>& parse) {
  for (Index j = 0; j < matrix_.columns; ++j) {
    for (Index k = starts_[j]; k < starts_[j + 1]; ++k) {
      Entry entry{rows_[k], j, 1};
      if (parse) entry.value = parse(next("values", k, count_));
      if (parse && matrix_.complex) entry.value.imag(parse(next("values", k, count_)));
      above_ = above_ || entry.row < j;
      below_ = below_ || entry.row > j;
      keep_own(matrix_.entries, matrix_.own, entry);
    }
  }
  rows_ = std::vector<Index>();
}

void fail_as_truncated(const InputFile& file, std::string_view kind, Index done, Index count) {
  file.fail_here(fmt::format("the file is truncated: it ends after {} of {} {}", done, count, kind));
}

}  // namespace tegula::detail
