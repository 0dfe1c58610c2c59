#pragma once

// Sparse matrices that need pivots of two rows, and a check of all that their factors in fronts give.

#include <numbers>
#include <numeric>

#include "tests/support/catch.hpp"
#include "tests/support/general.hpp"
#include "tests/support/grid.hpp"
#include "tests/support/listed.hpp"

namespace tegula::test {

template <class T>
Matrix<T> matrix_of(const Listed<T>& a) {
  return Matrix<T>::sparse(a.pattern(), a.values.data());
}

template <class T>
Listed<T> applied(Op op, Listed<T> a) {
  if (op != Op::none) std::swap(a.rows, a.columns);
  for (T& value : a.values) value = op == Op::adjoint ? rounded<T>(std::conj(Exact(value))) : value;
  return a;
}

/// The 5-point Laplacian less this, with its eigenvalues.
inline std::pair<Listed<double>, std::vector<double>> shifted_laplacian(Index width, Index height,
                                                                        double shift) {
  const GridLaplacian<double> grid({width, height, 1});
  Listed<double> a(grid.n, grid.n);
  for (std::size_t k = 0; k < grid.rows.size(); ++k) {
    const bool is_diagonal = grid.rows[k] == grid.columns[k];
    a.append(grid.rows[k], grid.columns[k], is_diagonal ? 4 - shift : -1);
    if (!is_diagonal) a.append(grid.columns[k], grid.rows[k], -1);
  }
  std::vector<double> eigenvalues;
  const auto wave = [](Index k, Index side) {
    return 2 * std::cos(std::numbers::pi * static_cast<double>(k + 1) / static_cast<double>(side + 1));
  };
  for (Index k = 0; k < grid.n; ++k)
    eigenvalues.push_back(4 - shift - wave(k % width, width) - wave(k / width, height));
  return {a, eigenvalues};
}

inline void check_spectrum(Solver<double>& solver, const std::vector<double>& eigenvalues) {
  double logarithm = 0;
  for (const double value : eigenvalues) logarithm += std::log(std::abs(value));
  const Index negative = std::ranges::count_if(eigenvalues, [](double value) { return value < 0; });
  CHECK(std::abs(solver.log_determinant() - logarithm) <= 1e-7);
  CHECK(solver.sign() == (negative % 2 == 0 ? 1 : -1));
  CHECK(solver.inertia() == Inertia{std::ssize(eigenvalues) - negative, negative});
}

/// K is a grid's Laplacian, which is positive definite. This is [K/16, K; K, 0], with rows that are turned by
/// phases if the symmetry is not the adjoint, and also rotated if there is none. So its determinant is known.
template <class T>
Listed<T> saddle_of(const GridLaplacian<T>& grid, Op symmetry) {
  Listed<T> a(2 * grid.n, 2 * grid.n);
  const auto append = [&](Index i, Index j, Exact value) {
    a.append(symmetry == Op::none ? (i + 2) % a.n : i, j, rounded<T>(value));
  };
  for (std::size_t k = 0; k < grid.rows.size(); ++k) {
    for (const bool is_image : {false, true}) {
      const auto [i, j] =
          is_image ? std::pair{grid.columns[k], grid.rows[k]} : std::pair{grid.rows[k], grid.columns[k]};
      if (is_image && i == j) continue;
      const Exact value = is_image ? std::conj(Exact(grid.values[k])) : Exact(grid.values[k]);
      append(
          i, j,
          (symmetry == Op::adjoint ? value
                                   : Exact(grid.values[k]) * std::polar(1.0L, complex_type<T> ? 1.0L : 0)) /
              16.0L);
      append(grid.n + i, j, value);
      append(j, grid.n + i, symmetry == Op::adjoint ? std::conj(value) : value);
    }
  }
  return a;
}

/// Solves with no refinement, and with the inverse on the pattern of Aᵀ, whose product with A has a unit
/// diagonal.
template <class T>
void check_unrefined(Solver<T>& solver, const Listed<T>& a, double slack = 100) {
  solver.release_matrix();
  for (const auto& [op, columns] : {std::pair{Op::none, 1}, {Op::transpose, 3}, {Op::adjoint, 6}}) {
    CAPTURE(op);
    const Dense right = random_matrix(a.n, columns, complex_type<T>, 4);
    std::vector<T> x;
    solver.solve(array_of<T>(applied(op, a) * right, a.n), x, op);
    CHECK(distance(dense_of(x, a.n, columns, a.n), right) <= slack * error_bound<T>);
  }
  const std::vector<T> entries = solver.inverse_entries(applied(Op::transpose, a).pattern());
  Dense sums(a.n, 2);
  for (std::size_t k = 0; k < entries.size(); ++k) {
    sums(a.rows[k], 0) += Exact(a.values[k]) * Exact(entries[k]);
    sums(a.columns[k], 1) += Exact(a.values[k]) * Exact(entries[k]);
  }
  CHECK(distance(sums, dense_of(std::vector<T>(2 * a.n, 1), a.n, 2, a.n)) <= slack * error_bound<T>);
}

template <class T>
void check_saddles(std::array<Index, 3> sides, Index tile = 0) {
  const GridLaplacian<T> grid(sides);
  for (const Op symmetry : {Op::adjoint, Op::transpose, Op::none}) {
    if (symmetry == Op::transpose && !complex_type<T>) continue;
    CAPTURE(sides[0], tile, symmetry);
    const Listed<T> a = saddle_of(grid, symmetry);
    Solver<T> solver(matrix_of(a), {.ordering = Ordering::nested, .tile = tile});
    const Report report = solver.report();
    CHECK((report.in_fronts && report.method == (symmetry == Op::none ? Method::lu : Method::ldl)));
    CHECK(report.reason.find("failed") == std::string::npos);
    CHECK(report.replaced_pivots + report.delayed_pivots == 0);
    const double logarithm = 2 * grid.log_determinant();
    CHECK(std::abs(solver.log_determinant() - logarithm) <= error_bound<T> * logarithm);
    CHECK(std::abs(Exact(solver.sign()) - Exact(grid.n % 2 == 0 ? 1 : -1)) <=
          static_cast<double>(a.n) * error_bound<T>);
    CHECK(report.inertia ==
          (symmetry == Op::adjoint ? std::optional(Inertia{grid.n, grid.n}) : std::nullopt));
    check_unrefined(solver, a);
  }
}

}  // namespace tegula::test
