#pragma once

#include <complex>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/share.hpp"

namespace tegula::detail {

using Complex = std::complex<double>;

/// A file's number as a double, for a matrix that is real, or as it is.
template <class T>
T narrowed(Complex value) {
  if constexpr (std::is_same_v<T, Complex>) {
    return value;
  } else {
    return value.real();
  }
}

struct Entry {
  Index row = 0;
  Index column = 0;
  Complex value;
};

/// A block of a matrix.
struct Window {
  Index row = 0;
  Index column = 0;
  Index rows = 0;
  Index columns = 0;

  [[nodiscard]] Window transposed() const { return {column, row, columns, rows}; }
};

class DistributedArray;

/// A matrix as a file gives it, in memory that goes with the file's size. It gives only finite entries.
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

  /// Either all entries, with a complex one's parts side by side,
  std::vector<double> values = {};
  bool by_rows = false;
  /// or only some, by columns and then rows, each place once. A rank has each of its own with the transposed
  /// one.
  bool sparse = false;
  std::vector<Entry> entries = {};

  /// Set if the values are in a file or the entries on several ranks. It fills a block that has its size and
  /// form, and throws InvalidInput for an entry that is not finite. Many threads may call it.
  std::function<void(const Window&, FileMatrix& block)> elsewhere = nullptr;
  /// The array that this owns, if any.
  DistributedArray* distributed = nullptr;
  Index entries_elsewhere = 0;
  /// If not empty, a copy of those of the diagonal, which saves asking for each.
  std::vector<Entry> diagonal = {};
  /// This rank's part in a pass over the matrix.
  Share own = {};

  [[nodiscard]] Index parts() const { return complex ? 2 : 1; }
  [[nodiscard]] Index line_length() const { return by_rows ? columns : rows; }
  [[nodiscard]] Index listed() const { return std::ssize(entries) + entries_elsewhere; }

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
    for (const auto& [i, j, value] : entries) visit(i, j, value);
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
  /// Makes a single row a single column.
  void stand_up();
};

/// Sorts by columns and then rows, and adds up entries of one place, in the order in which they came.
void sort_and_merge(std::vector<Entry>& entries);
/// Of sorted entries, with their places in the window.
std::vector<Entry> entries_within(std::span<const Entry> entries, const Window& window);

/// The first entry on or below the diagonal, in this rank's part, at which a square matrix differs from its
/// adjoint, or its transpose, by more than 1e-14 √|aᵢᵢ aⱼⱼ|.
std::optional<Entry> first_asymmetry(const FileMatrix& a, Op symmetry = Op::adjoint);

}  // namespace tegula::detail
