#pragma once

#include <complex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tegula/core/types.hpp"

namespace tegula::detail {

using Complex = std::complex<double>;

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
  std::string format;
  bool decimal_comma = false;
  /// What the reader left out or doubts.
  std::vector<std::string> notes;

  /// Either all entries, with a complex one's parts side by side,
  std::vector<double> values;
  bool by_rows = false;
  /// or only some, by columns and then rows, each place once.
  bool sparse = false;
  std::vector<Entry> entries;

  Complex operator()(Index i, Index j) const;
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

/// The first entry on or below the diagonal with |aᵢⱼ − conj(aⱼᵢ)| > 1e-14 √|aᵢᵢ aⱼⱼ|, for a square matrix.
std::optional<Entry> first_asymmetry(const FileMatrix& a);

}  // namespace tegula::detail
