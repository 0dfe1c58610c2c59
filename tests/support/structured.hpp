#pragma once

// Positive definite matrices with zeros, and the forms in which users hold them.

#include <functional>

#include "tests/support/reference.hpp"

namespace tegula::test {

/// Whether a matrix has an entry at a place below its diagonal.
using Shape = std::function<bool(Index i, Index j)>;

Shape band_shape(Index half_bandwidth);
/// Dense from this row on.
Shape with_arrow(Shape shape, Index first_dense_row);
Shape random_shape(unsigned one_in, unsigned seed);

/// Diagonally dominant, with entries that all four types hold exactly.
Dense shaped(Index n, const Shape& shape, bool complex, unsigned seed);
/// The same rows and columns in a random order.
Dense shuffled(const Dense& a, unsigned seed);

Dense inverse_of(const Dense& a);
double log_determinant_of(const Dense& a);

/// The nonzeros that a structure stores, by columns.
struct Coordinates {
  Coordinates(const Dense& a, Structure structure);

  [[nodiscard]] SparsePattern pattern() const { return {SparseFormat::coordinate, n, n, rows, columns}; }
  template <class T>
  [[nodiscard]] std::vector<T> values_in(const Dense& a) const {
    std::vector<T> values;
    for (std::size_t k = 0; k < rows.size(); ++k) values.push_back(rounded<T>(a(rows[k], columns[k])));
    return values;
  }

  Index n;
  std::vector<Index> rows;
  std::vector<Index> columns;
};

/// LAPACK's band storage, with `filler` wherever it holds no entry.
template <class T>
std::vector<T> band_of(const Dense& a, Index half_bandwidth, Index ld, Structure structure, T filler) {
  std::vector<T> band(ld * a.columns(), filler);
  const Index diagonal = is_stored(structure, 1, 0) ? 0 : half_bandwidth;
  for (Index j = 0; j < a.columns(); ++j) {
    for (Index i = std::max<Index>(0, j - half_bandwidth); i < std::min(a.rows(), j + half_bandwidth + 1);
         ++i) {
      if (is_stored(structure, i, j)) band[diagonal + i - j + j * ld] = rounded<T>(a(i, j));
    }
  }
  return band;
}

template <class T>
double distance(const std::vector<T>& a, const std::vector<T>& b) {
  const auto column = [](const std::vector<T>& values) {
    return dense_of(values, std::ssize(values), 1, std::ssize(values));
  };
  return a.size() == b.size() ? distance(column(a), column(b)) : std::numeric_limits<double>::infinity();
}

}  // namespace tegula::test
