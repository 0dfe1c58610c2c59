#pragma once

#include <complex>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/base/share.hpp"
#include "io/matrix/entries.hpp"

namespace tegula::detail {

/// A file's number as a double, for a matrix that is real, or as it is.
template <class T>
T narrowed(Complex value) {
  if constexpr (std::is_same_v<T, Complex>) {
    return value;
  } else {
    return value.real();
  }
}

class DistributedArray;

/// A matrix as a file gives it, in memory that goes with the file's size. It gives only finite entries, but
/// by `mapped`.
struct FileMatrix {
  Index rows = 0;
  Index columns = 0;
  bool complex = false;
  /// The format, for reports.
  std::string format = {};
  bool decimal_comma = false;
  /// What the reader left out or doubts.
  std::vector<std::string> notes = {};
  std::size_t checksum = 0;
  /// For a single column: whether its first line is `0`, as pandas names it, and may yet be a value.
  bool may_start_with_header = false;
  /// Those that a table's header gives to all these columns.
  std::vector<std::string> column_names = {};
  /// The lines that were skipped, but could be rows of missing values, counted from the head of the table.
  std::vector<Index> empty_rows = {};

  /// Either all entries, with a complex one's parts side by side,
  std::vector<double> values = {};
  bool by_rows = false;
  /// or only some, by columns and then rows, each place once. A rank has each of its own with the transposed
  /// one.
  bool sparse = false;
  EntryList entries = {};

  /// Set if the values are in a file or the entries on several ranks. It fills a block that has its size and
  /// form, and throws InvalidInput for an entry that is not finite. Many threads may call it.
  std::function<void(const Window&, FileMatrix& block)> elsewhere = nullptr;
  /// The array that this owns, if any.
  DistributedArray* distributed = nullptr;
  Index entries_elsewhere = 0;
  /// Set if the values that stay in the file can also be read as an array.
  std::shared_ptr<const double> mapped = nullptr;
  /// This rank's part in a pass over the matrix.
  Share own = {};

  [[nodiscard]] Index parts() const { return complex ? 2 : 1; }
  [[nodiscard]] Index line_length() const { return by_rows ? columns : rows; }
  [[nodiscard]] Index listed() const { return entries.size() + entries_elsewhere; }

  Complex operator()(Index i, Index j) const;
  /// The same if it is in this rank's memory, and otherwise 0.
  [[nodiscard]] Complex at_hand(Index i, Index j) const;
  [[nodiscard]] Complex at_place(Index place) const {
    return complex ? Complex(values[2 * place], values[2 * place + 1]) : values[place];
  }
  void set(Index i, Index j, Complex value);

  /// A copy in memory.
  [[nodiscard]] FileMatrix part(const Window& window) const;
  /// Calls `visit(window, part)` for runs of whole rows, or columns, that are few enough to hold: in order,
  /// and only for a share of those that are elsewhere.
  void for_each_part(bool of_rows, Share share,
                     const std::function<void(const Window&, const FileMatrix&)>& visit) const;
  /// Calls `visit(row, column, value)` for this rank's part of the entries that a sparse file lists, or of
  /// the nonzeros of a dense one.
  void for_each_entry(const auto& visit) const {
    for (Index k = 0; k < entries.size(); ++k) visit(entries[k].row, entries[k].column, entries[k].value);
    if (sparse) return;
    for_each_part(by_rows, own, [&](const Window& window, const FileMatrix& lines) {
      for (Index line = 0, place = 0; line < (by_rows ? lines.rows : lines.columns); ++line) {
        for (Index k = 0; k < lines.line_length(); ++k) {
          if (const Complex value = lines.at_place(place++); value != 0.0)
            visit(window.row + (by_rows ? line : k), window.column + (by_rows ? k : line), value);
        }
      }
    });
  }
  /// Appends to `values`; the first complex number makes them all so.
  void append(Complex value);
  /// Writes the block that starts at (row, column) to a column-major array of double or Complex.
  template <class T>
  void copy_block(Index row, Index column, Index block_rows, Index block_columns, T* out, Index ld) const;
  /// The same for a block of a dense matrix's array, which is its transpose if that is by rows.
  template <class T>
  void copy_stored(const Window& window, T* out, Index ld) const;
  /// Makes a single row a single column.
  void stand_up();
};

}  // namespace tegula::detail
