#pragma once

// Sparse matrices of any shape, as lists of entries.

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/support/hardware.hpp"
#include "tests/support/reference.hpp"

namespace tegula::test {

template <class T>
struct Listed {
  Listed(Index row_count, Index column_count) : m(row_count), n(column_count) {}

  /// The nonzeros, by rows.
  explicit Listed(const Dense& a) : Listed(a.rows(), a.columns()) {
    for (Index k = 0; k < m * n; ++k) {
      if (a(k / n, k % n) != Exact{}) append(k / n, k % n, rounded<T>(a(k / n, k % n)));
    }
  }

  void append(Index i, Index j, T value) {
    rows.push_back(i);
    columns.push_back(j);
    values.push_back(value);
  }

  [[nodiscard]] SparsePattern pattern() const { return {SparseFormat::coordinate, m, n, rows, columns}; }
  [[nodiscard]] EllMatrix<T> in_ell(Index tile = 0) const {
    return {shared_runtime(), pattern(), values.data(), tile};
  }

  /// The same sums, with some entries in two halves, in a random order.
  [[nodiscard]] Listed scrambled(unsigned seed) const {
    std::vector<std::tuple<Index, Index, T>> entries;
    for (std::size_t k = 0; k < values.size(); ++k) {
      const int parts = k % 3 == 0 ? 2 : 1;
      entries.insert(entries.end(), parts, {rows[k], columns[k], values[k] / static_cast<T>(parts)});
    }
    std::shuffle(entries.begin(), entries.end(), std::mt19937(seed));
    Listed other(m, n);
    for (const auto& [i, j, value] : entries) other.append(i, j, value);
    return other;
  }

  Index m;
  Index n;
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<T> values;
};

/// Random entries at these places.
inline Dense sparse_matrix(Index rows, Index columns, bool complex,
                           const std::function<bool(Index, Index)>& has) {
  Dense a = random_matrix(rows, columns, complex, 5);
  for (Index k = 0; k < rows * columns; ++k) {
    if (!has(k / columns, k % columns)) a(k / columns, k % columns) = 0;
  }
  return a;
}

/// Second differences on a square grid, with `wind` times the first differences along its rows.
template <class T>
Listed<T> grid_matrix(Index side, T wind = {}) {
  Listed<T> a(side * side, side * side);
  for (Index i = 0; i < a.m; ++i) {
    if (i >= side) a.append(i, i - side, -1);
    if (i % side > 0) a.append(i, i - 1, -wind - T{1});
    a.append(i, i, 4);
    if (i % side < side - 1) a.append(i, i + 1, wind - T{1});
    if (i + side < a.m) a.append(i, i + side, -1);
  }
  return a;
}

/// a x by a plain loop.
template <class T>
Dense operator*(const Listed<T>& a, const Dense& x) {
  Dense y(a.m, x.columns());
  for (Index j = 0; j < x.columns(); ++j) {
    for (std::size_t k = 0; k < a.values.size(); ++k)
      y(a.rows[k], j) += Exact(a.values[k]) * x(a.columns[k], j);
  }
  return y;
}

}  // namespace tegula::test
