// LDL and LU in fronts, where A itself has many small eigenvalues or a zero one.

#include <random>

#include "tests/support/pivoted.hpp"
#include "tests/support/solving.hpp"

namespace tegula::test {

// Few edges of the grid carry flow, so the nodes fall into clusters, each with a tiny eigenvalue.
TEST_CASE("a degenerate interior-point step keeps its small pivots, and its determinant", "[long]") {
  shared_runtime();
  constexpr Index side = 24;
  const Listed<double> grid = shifted_laplacian(side, side, 0).first;
  const Index nodes = grid.n - 1;
  const Index edges = 2 * side * (side - 1);
  Listed<double> a(nodes + edges, nodes + edges);
  std::mt19937 random(1);
  for (Index k = 0, edge = nodes; k < std::ssize(grid.rows); ++k) {
    if (grid.rows[k] <= grid.columns[k]) continue;
    a.append(edge, edge, (random() % 10 < 3 ? -1e-6 : -1e5) * static_cast<double>(1 + random() % 9));
    for (const auto& [node, sign] : {std::pair<Index, double>{grid.rows[k], 1}, {grid.columns[k], -1}}) {
      if (node == nodes) continue;
      a.append(edge, node, sign);
      a.append(node, edge, sign);
    }
    ++edge;
  }
  Solver<double> solver(matrix_of(a));
  CHECK((solver.report().in_fronts && solver.report().replaced_pivots <= 32));
  CHECK(solver.inertia() == Inertia{nodes, edges});
  CHECK(std::abs(solver.log_determinant() -
                 Solver<double>(matrix_of(a), {.sparse = false}).log_determinant()) <= 1e-6);
}

TEST_CASE("a resonance with little damping is solved in single precision, with its determinant") {
  shared_runtime();
  const auto [side, damping] = GENERATE(table<Index, float>({{15, 9.574938e-5F}, {19, 1.3282984e-4F}}));
  const auto [grid, eigenvalues] = shifted_laplacian(side, side, 4);
  Listed<ComplexFloat> a(grid.n, grid.n);
  for (std::size_t k = 0; k < grid.values.size(); ++k)
    a.append(grid.rows[k], grid.columns[k], grid.rows[k] == grid.columns[k] ? ComplexFloat(0, -damping) : -1);
  double logarithm = 0;
  for (const double value : eigenvalues) logarithm += std::log(std::hypot(value, damping));
  Solver<ComplexFloat> solver(matrix_of(a), {.sparse = true});
  std::vector<ComplexFloat> x;
  CHECK(solver.solve(Listed<ComplexFloat>(random_matrix(a.n, 1, false, 1)).values, x).digits > 0);
  CHECK(std::abs(solver.log_determinant() - logarithm) <= 0.05);
}

TEST_CASE("nearly skew matrices of odd order have a determinant, however they are scaled", "[long]") {
  shared_runtime();
  constexpr Index side = 15;
  constexpr double viscosity = 4e-12;
  const Listed<double> grid = shifted_laplacian(side, side, 0).first;
  const auto logarithm_with = [&](unsigned widest, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<int> exponents(2 * grid.n);
    for (int& exponent : exponents) exponent = static_cast<int>(random() % (2 * widest + 1) - widest);
    Listed<double> a = grid;
    for (std::size_t k = 0; k < a.values.size(); ++k) {
      const double wind = a.rows[k] == a.columns[k] ? 0 : a.rows[k] < a.columns[k] ? 1 : -1;
      a.values[k] =
          std::ldexp(viscosity * a.values[k] + wind, exponents[a.rows[k]] + exponents[a.n + a.columns[k]]);
    }
    return Solver<double>(matrix_of(a), {.sparse = widest > 0}).log_determinant() -
           std::reduce(exponents.begin(), exponents.end()) * std::numbers::ln2;
  };
  const double expected = logarithm_with(0, 0);
  for (unsigned seed = 0; seed < 20; ++seed) CHECK(std::abs(logarithm_with(60, seed) - expected) <= 0.02);
}

// [e I, −Cᵀ; C, e I], where C is a grid's gradient, as in one long step of a wave equation.
TEST_CASE("a nearly skew system has an accurate inverse, also if its rows are scaled or moved", "[long]") {
  shared_runtime();
  constexpr Index side = 11;
  const double e = GENERATE(1e-4, 1e-5, 7e-7);
  const int variant = GENERATE(0, 1, 2);
  CAPTURE(e, variant);
  const Listed<double> grid = shifted_laplacian(side, side, 0).first;
  const Index n = grid.n + 2 * side * (side - 1);
  Dense a(n, n);
  const auto set = [&](Index i, Index j, double value) {
    a(variant == 2 ? i * 7 % n : i, j) = variant == 1 ? std::ldexp(value, static_cast<int>(i % 9)) : value;
  };
  for (Index i = 0; i < n; ++i) set(i, i, e);
  for (Index k = 0, edge = grid.n; k < std::ssize(grid.rows); ++k) {
    if (grid.rows[k] <= grid.columns[k]) continue;
    for (const auto& [node, sign] : {std::pair<Index, double>{grid.rows[k], 1}, {grid.columns[k], -1}}) {
      set(edge, node, sign);
      set(node, edge, -sign);
    }
    ++edge;
  }
  const Listed<double> list(a);
  const Dense inverse = Eliminated(a).inverse();
  Solver<double> solver(matrix_of(list), {.sparse = true});
  const std::vector<double> entries = solver.inverse_entries(list.pattern());
  double error = 0;
  for (std::size_t k = 0; k < entries.size(); ++k)
    error = std::max<double>(error, std::abs(Exact(entries[k]) - inverse(list.rows[k], list.columns[k])));
  CHECK(error <= 3e-7 * norm_of(inverse, Norm::max));
  CHECK((variant == 2 || solver.report().in_fronts));
}

TEST_CASE("a dense constraint that is given twice is found singular without a band", "[long]") {
  shared_runtime();
  const Listed<double> grid = shifted_laplacian(300, 300, 0).first;
  Listed<double> a(grid.n + 2, grid.n + 2);
  for (std::size_t k = 0; k < grid.values.size(); ++k)
    a.append(grid.rows[k], grid.columns[k], grid.values[k]);
  for (Index k = 0; k < 2 * grid.n; ++k) {
    a.append(k / 2, grid.n + k % 2, 1);
    a.append(grid.n + k % 2, k / 2, 1);
  }
  CHECK_FAILS(NumericalFailure, Solver<double>(matrix_of(a)), "the matrix is singular");
}

}  // namespace tegula::test
