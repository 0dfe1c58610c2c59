#pragma once

// A large sparse matrix whose determinant and inverse are known in closed form.

#include <array>
#include <cmath>
#include <numbers>

#include "tests/support/reference.hpp"

namespace tegula::test {

/// The Laplacian of a box with fixed walls, plus the identity. A complex one has each row and column turned
/// by a phase, which changes neither its eigenvalues nor its inverse's diagonal.
template <class T>
struct GridLaplacian {
  explicit GridLaplacian(std::array<Index, 3> lengths) : sides(lengths) {
    for (Index v = 0; v < n; ++v) {
      add(v, v, 7);
      for (Index axis = 0, step = 1; axis < 3; step *= sides.at(axis++)) {
        if (v / step % sides.at(axis) > 0)
          add(v, v - step, -std::polar(1.0L, complex_type<T> ? 0.25L * step : 0));
      }
    }
  }

  [[nodiscard]] SparsePattern pattern() const { return {SparseFormat::coordinate, n, n, rows, columns}; }

  [[nodiscard]] double log_determinant() const {
    long double sum = 0;
    for (Index mode = 0; mode < n; ++mode) sum += std::log(eigenvalue(mode));
    return static_cast<double>(sum);
  }
  [[nodiscard]] double inverse_at(Index v) const {
    double sum = 0;
    for (Index mode = 0; mode < n; ++mode) {
      double term = 1 / eigenvalue(mode);
      for (Index axis = 0, step = 1; axis < 3; step *= sides.at(axis++)) {
        const Index side = sides.at(axis);
        term *= 2 *
                std::pow(std::sin(angle(mode / step, side) * static_cast<double>(v / step % side + 1)), 2) /
                static_cast<double>(side + 1);
      }
      sum += term;
    }
    return sum;
  }
  /// For columns that follow each other.
  [[nodiscard]] std::vector<T> times(const std::vector<T>& x) const {
    std::vector<T> y(x.size());
    for (std::size_t top = 0; top < x.size(); top += n) {
      for (std::size_t k = 0; k < rows.size(); ++k) {
        y[top + rows[k]] += values[k] * x[top + columns[k]];
        if (rows[k] != columns[k])
          y[top + columns[k]] += rounded<T>(std::conj(Exact(values[k]))) * x[top + rows[k]];
      }
    }
    return y;
  }

  std::array<Index, 3> sides;
  Index n = sides[0] * sides[1] * sides[2];
  /// Of the lower triangle.
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<T> values;

 private:
  static double angle(Index mode, Index side) {
    return std::numbers::pi * static_cast<double>(mode % side + 1) / static_cast<double>(side + 1);
  }
  [[nodiscard]] double eigenvalue(Index mode) const {
    double sum = 7;
    for (const Index side : sides) sum -= 2 * std::cos(angle(std::exchange(mode, mode / side), side));
    return sum;
  }
  void add(Index i, Index j, Exact value) {
    rows.push_back(i);
    columns.push_back(j);
    values.push_back(rounded<T>(value));
  }
};

}  // namespace tegula::test
