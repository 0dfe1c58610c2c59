#pragma once

#include <complex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tegula/core/types.hpp"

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

/// A matrix as a file gives it, in memory that goes with the file's size. All its entries are finite.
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
  /// or only some, by columns and then rows, each place once.
  bool sparse = false;
  std::vector<Entry> entries = {};

  Complex operator()(Index i, Index j) const;
  /// Calls `visit(row, column, value)` for each entry that a sparse file lists, or each nonzero of a dense
  /// one.
  void for_each_entry(const auto& visit) const {
    for (const auto& [i, j, value] : entries) visit(i, j, value);
    for (Index line = 0; !sparse && line < (by_rows ? rows : columns); ++line) {
      for (Index k = 0; k < (by_rows ? columns : rows); ++k) {
        const auto [i, j] = by_rows ? std::pair{line, k} : std::pair{k, line};
        if (const Complex value = (*this)(i, j); value != 0.0) visit(i, j, value);
      }
    }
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

/// The first entry on or below the diagonal at which a square matrix differs from its adjoint, or its
/// transpose, by more than 1e-14 √|aᵢᵢ aⱼⱼ|.
std::optional<Entry> first_asymmetry(const FileMatrix& a, Op mirror = Op::adjoint);

}  // namespace tegula::detail
