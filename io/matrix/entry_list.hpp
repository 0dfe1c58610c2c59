#pragma once

// What the readers of sparse formats have in common.

#include <functional>

#include "io/formats/formats.hpp"

namespace tegula::detail {

/// Throws, at the current line, unless the matrix's size allows the symmetry.
void check_symmetry(const InputFile& file, const FileMatrix& matrix, Symmetry symmetry);

/// Throws unless this rank's share of the entries that a file announces fits, with those that a symmetry
/// implies.
void expect_entries(const InputFile& file, FileMatrix& matrix, Index count, Symmetry symmetry,
                    const ReadOptions& options);

/// Adds an entry that the file lists, if it is in this rank's share.
inline void keep_own(EntryList& list, Share own, const Entry& entry) {
  constexpr Index lines_in_turn = 16;
  if (own.count == 1 || std::min(entry.row, entry.column) / lines_in_turn % own.count == own.position)
    list.push_back(entry);
}

/// Puts the matrix's entries and these in order, adds up those of one place, and adds those that the symmetry
/// implies.
void complete_entries(const InputFile& file, FileMatrix& matrix, Symmetry symmetry, int threads,
                      std::vector<EntryList> lists = {});

/// A list from numbers that a file gives in binary or as a table, and that are not yet checked.
class ListOfNumbers {
 public:
  /// For at most `count` entries.
  ListOfNumbers(const InputFile& file, std::pair<double, double> shape, Index count, bool complex,
                const ReadOptions& options);

  void add(double row, double column, Complex value, Index base = 0);
  /// Calls `visit(line, k)` for each of the entries that the pointers of so many rows or columns, from 0,
  /// span. They must be at most `count`.
  void for_each_in(Index lines, const std::function<double(Index)>& pointer, Index count,
                   const std::function<void(Index, Index)>& visit) const;
  FileMatrix finish(std::string format);

 private:
  const InputFile& file_;
  const ReadOptions& options_;
  FileMatrix matrix_;
  Index added_ = 0;
};

/// The place, from 0, that `word` names among `size` rows or columns that the file counts from `base`.
Index parse_position(const InputFile& file, std::string_view word, Index size, Index base,
                     std::string_view what);

/// Reads the three lists of compressed columns, which formats put in different orders.
class CompressedColumns {
 public:
  /// `next` gives the text of the next number, or nothing at the end of the file.
  CompressedColumns(InputFile& file, FileMatrix& matrix, Index count, Index base,
                    std::function<std::optional<std::string_view>()> next)
      : file_(file), matrix_(matrix), count_(count), base_(base), next_(std::move(next)) {}

  void read_pointers();
  void read_row_indices();
  /// How the values are written. Many threads call the two functions, each with its piece of the file.
  struct Values {
    std::function<std::vector<std::string>(std::string_view line)> fields;
    /// If null, the file has no values, and all are 1.
    std::function<double(const InputFile& piece, std::string_view field)> parse;
    /// Whether other lines may follow.
    bool may_go_on = false;
  };
  /// Comes last. `begun` is the rest of a line that was read already.
  void read_values(const Values& values, int threads, std::string_view begun = {});

  [[nodiscard]] bool has_entry_above_diagonal() const { return above_; }
  [[nodiscard]] bool has_entry_below_diagonal() const { return below_; }

 private:
  std::string_view next(std::string_view kind, Index done, Index count);

  InputFile& file_;
  FileMatrix& matrix_;
  Index count_;
  Index base_;
  std::function<std::optional<std::string_view>()> next_;
  std::vector<Index> starts_;
  std::vector<Index> rows_;
  bool above_ = false;
  bool below_ = false;
};

[[noreturn]] void fail_as_truncated(const InputFile& file, std::string_view kind, Index done, Index count);

}  // namespace tegula::detail
