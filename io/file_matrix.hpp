#pragma once

#include <complex>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tegula/io/stored_array.hpp"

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

  /// Either all entries, with a complex one's parts side by side,
  std::vector<double> values = {};
  bool by_rows = false;
  /// or the same left in the file, where one that is not finite is InvalidInput once it is read,
  std::shared_ptr<const StoredArray> stored = nullptr;
  /// or only some, by columns and then rows, each place once.
  bool sparse = false;
  std::vector<Entry> entries = {};

  Complex operator()(Index i, Index j) const;
  /// Calls `visit(row, column, value)` for each entry that a sparse file lists, or each nonzero of a dense
  /// one.
  void for_each_entry(const auto& visit) const {
    for (const auto& [i, j, value] : entries) visit(i, j, value);
    for (Index line = 0; !sparse && line < (by_rows ? rows : columns); ++line) {
      const FileMatrix one = by_rows ? part(line, 0, 1, columns) : part(0, line, rows, 1);
      for (Index k = 0; k < one.rows * one.columns; ++k) {
        const auto [i, j] = by_rows ? std::pair{line, k} : std::pair{k, line};
        if (const Complex value = one.at_place(k); value != 0.0) visit(i, j, value);
      }
    }
  }
  /// Of a dense one: a copy, in memory, of the block that starts at (row, column).
  [[nodiscard]] FileMatrix part(Index row, Index column, Index part_rows, Index part_columns) const;
  [[nodiscard]] Complex at_place(Index place) const {
    return complex ? Complex(values[2 * place], values[2 * place + 1]) : values[place];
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

/// Throws InvalidInput for a dense matrix's entry at this place in the order of its file.
[[noreturn]] void refuse_entry(const std::string& path, const FileMatrix& a, Index place);

/// One of several parts of a dense matrix, so that ranks can divide a pass over it. A sparse one is all in
/// the first.
struct Stripes {
  int own = 0;
  int count = 1;
};

/// The entries that a sparse file lists, or the nonzeros of a dense one.
Index count_entries(const FileMatrix& a, Stripes stripes = {});

/// The first entry on or below the diagonal at which a square matrix differs from its adjoint, or its
/// transpose, by more than 1e-14 √|aᵢᵢ aⱼⱼ|.
std::optional<Entry> first_asymmetry(const FileMatrix& a, Op mirror = Op::adjoint, Stripes stripes = {});

}  // namespace tegula::detail
