// Shifted Laplacians, whose minors vanish in many orders, so that pivots are delayed and replaced.

#include "tests/support/pivoted.hpp"
#include "tests/support/solving.hpp"

namespace tegula::test {
namespace {

/// Its eigenvectors are products of a sine along each side.
std::vector<double> inverse_diagonal_on_grid(Index width, std::vector<double> values) {
  const Index n = std::ssize(values);
  for (double& value : values) value = 1 / value;
  for (const auto& [side, step] : {std::pair{width, Index{1}}, std::pair{n / width, width}}) {
    const auto length = static_cast<double>(side + 1);
    std::vector<double> squares(side + 1);
    for (Index k = 0; k <= side; ++k)
      squares[k] = 2 / length * std::pow(std::sin(std::numbers::pi * static_cast<double>(k) / length), 2);
    std::vector<double> sums(n);
    for (Index k = 0; k < n; ++k) {
      const Index i = k / step % side;
      for (Index wave = 0; wave < side; ++wave)
        sums[k] += squares[(i + 1) * (wave + 1) % (side + 1)] * values[k + (wave - i) * step];
    }
    values = sums;
  }
  return values;
}

}  // namespace

TEST_CASE("a shifted Laplacian has its known inertia, though its parts are singular") {
  shared_runtime();
  Index delayed = 0;
  Index replaced = 0;
  for (const double shift : {0.3, 1.0, 2.0, 3.0, 3.7, 4.0, 9.0}) {
    CAPTURE(shift);
    const auto [a, eigenvalues] = shifted_laplacian(36, 40, shift);
    Solver<double> solver(matrix_of(a));
    CHECK(solver.report().method == Method::ldl);
    delayed += solver.report().delayed_pivots;
    replaced += solver.report().replaced_pivots;
    check_spectrum(solver, eigenvalues);
    const std::vector<double> diagonal = solver.inverse_diagonal();
    double trace = 0;
    for (const double value : eigenvalues) trace += 1 / value;
    CHECK(std::abs(std::reduce(diagonal.begin(), diagonal.end()) - trace) <= 1e-5);
    CHECK(solver.report().diagonal_difference <= 1e-7);
  }
  CHECK((delayed > 0 && replaced > 0));
}

// On a grid of odd order every matching takes a diagonal entry, and its weights square the condition.
TEST_CASE("a tiny diagonal that must be matched leaves the determinant and the inertia right") {
  shared_runtime();
  const Index side = GENERATE(5, 9, 15);
  const double shift = 4 + GENERATE(1e-7, -1e-8, 1e-9);
  const int widest = GENERATE(0, 10);
  CAPTURE(side, shift - 4, widest);
  auto [a, eigenvalues] = shifted_laplacian(side, side, shift);
  const auto exponent = [&](Index i) { return static_cast<int>(i * i % (2 * widest + 1)) - widest; };
  for (std::size_t k = 0; k < a.values.size(); ++k)
    a.values[k] = std::ldexp(a.values[k], exponent(a.rows[k]) + exponent(a.columns[k]));
  double logarithm = 0;
  for (Index i = 0; i < a.n; ++i)
    logarithm += std::log(std::ldexp(std::abs(eigenvalues[i]), 2 * exponent(i)));
  const Index negative = std::ranges::count_if(eigenvalues, [](double value) { return value < 0; });
  Solver<double> solver(matrix_of(a), {.sparse = true});
  CHECK(std::abs(solver.log_determinant() - logarithm) <= 1e-4);
  CHECK(solver.inertia() == Inertia{a.n - negative, negative});
  CHECK(solver.report().in_fronts);
}

TEST_CASE("a random diagonal that the matching's weights scale away does not make a matrix singular") {
  shared_runtime();
  const Index side = GENERATE(5, 7);
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(side, seed);
    Listed<double> list = shifted_laplacian(side, side, 4).first;
    const Dense noise = random_matrix(list.n, 1, false, seed);
    Dense a(list.n, list.n);
    for (std::size_t k = 0; k < list.values.size(); ++k) {
      if (list.rows[k] == list.columns[k]) list.values[k] = 1e-9 * rounded<double>(noise(list.rows[k], 0));
      a(list.rows[k], list.columns[k]) = list.values[k];
    }
    CHECK(std::abs(Solver<double>(matrix_of(list), {.sparse = true}).log_determinant() -
                   Eliminated(a).log_determinant()) <= 1e-14 * condition_of(a));
  }
}

TEMPLATE_TEST_CASE("a selected inverse is right in all entries where convection leaves a tiny diagonal",
                   "[long]", float, double) {
  using T = TestType;
  shared_runtime();
  using Wind = std::tuple<Index, double, double>;
  const auto [side, viscosity, speed] =
      GENERATE(from_range(DoubleScalar<T> ? std::vector<Wind>{{13, 1e-8, 1}, {13, 2e-7, 1}, {16, 2e-3, 1}}
                                          : std::vector<Wind>{{17, 4e-4, 0.5}, {13, 1e-4, 0.5}}));
  CAPTURE(side, viscosity);
  Dense a(side * side, side * side);
  for (Index i = 0; i < a.rows(); ++i) {
    a(i, i) = static_cast<T>(4 * viscosity);
    for (const auto& [step, wind] : {std::pair{Index{1}, 1.0}, std::pair{side, speed}}) {
      if (i / step % side == 0) continue;
      a(i, i - step) = static_cast<T>(-wind - viscosity);
      a(i - step, i) = static_cast<T>(wind - viscosity);
    }
  }
  const Listed<T> list(a);
  const Dense inverse = Eliminated(a).inverse();
  const std::vector<T> entries = Solver<T>(matrix_of(list), {.sparse = true}).inverse_entries(list.pattern());
  double error = 0;
  for (std::size_t k = 0; k < entries.size(); ++k)
    error = std::max<double>(error, std::abs(Exact(entries[k]) - inverse(list.rows[k], list.columns[k])));
  CHECK(error <= (DoubleScalar<T> ? 1e-6 : 1e-2) * norm_of(inverse, Norm::max));
}

TEST_CASE(
    "minors that vanish in any order, or nearly so, leave the factor in fronts and the inverse accurate",
    "[long]") {
  shared_runtime();
  const auto [width, height, shift] =
      GENERATE(table<Index, Index, double>({{6000, 1, 3}, {210, 222, 4}, {210, 222, 3}, {210, 222, 3.7}}));
  CAPTURE(width, shift);
  const auto [a, eigenvalues] = shifted_laplacian(width, height, shift);
  Solver<double> solver(matrix_of(a));
  check_spectrum(solver, eigenvalues);
  const std::vector<double> diagonal = solver.inverse_diagonal();
  CHECK((solver.report().in_fronts && solver.report().method == Method::ldl));
  CHECK(solver.report().replaced_pivots <= 256);
  const std::vector<double> exact = inverse_diagonal_on_grid(width, eigenvalues);
  double error = 0;
  for (std::size_t k = 0; k < diagonal.size(); ++k) error = std::max(error, std::abs(diagonal[k] - exact[k]));
  CHECK(error <= 1e-7);
}

TEST_CASE("many blocks with zero pivots do not make the front of their hub dense", "[long]") {
  shared_runtime();
  constexpr Index blocks = 1500;
  const auto [width, height, shift] = GENERATE(table<Index, Index, double>({{30, 1, 3}, {4, 6, 4}}));
  const auto [block, eigenvalues] = shifted_laplacian(width, height, shift);
  const Index hub = blocks * width * height;
  Listed<double> a(hub + 1, hub + 1);
  for (Index first = 0; first < hub; first += width * height) {
    for (std::size_t k = 0; k < block.rows.size(); ++k)
      a.append(first + block.rows[k], first + block.columns[k], block.values[k]);
  }
  for (Index i = 0; i < hub; ++i) {
    a.append(i, hub, 1);
    a.append(hub, i, 1);
  }
  a.append(hub, hub, 0.37);
  // The last pivot is the corner less each block's sum of its inverse.
  Solver<double> alone(matrix_of(block), {.sparse = false});
  std::vector<double> x;
  alone.solve(std::vector<double>(width * height, 1), x);
  const double expected =
      blocks * alone.log_determinant() + std::log(std::abs(0.37 - blocks * std::reduce(x.begin(), x.end())));
  Solver<double> solver(matrix_of(a));
  CHECK(std::abs(solver.log_determinant() - expected) <= 1e-7);
  CHECK((solver.report().in_fronts && solver.report().replaced_pivots <= 32 &&
         solver.report().entries <= 30.0 * hub));
}

TEST_CASE("moved pivots do not pile up from one set of values to the next", "[long]") {
  if (shared_runtime().ranks() > 1) return;
  Listed<double> a = shifted_laplacian(30, 36, 4).first;
  Solver<double> solver(matrix_of(a));
  const double first = solver.report().entries;
  for (int run = 1; run <= 60; ++run) {
    for (std::size_t k = 0; k < a.values.size(); ++k) {
      // A sign for each row leaves the eigenvalues as they are.
      const Index flips = (a.rows[k] * run / 7 + a.columns[k] * run / 7) % 2;
      a.values[k] = a.rows[k] == a.columns[k] ? run % 5 - 2.0 : 1 - 2.0 * static_cast<double>(flips);
    }
    solver.refactor(a.values.data());
    CHECK(solver.report().entries <= 2 * first);
  }
}

}  // namespace tegula::test
