#include <fmt/format.h>

#include "solvers/iterative/vectors.hpp"
#include "solvers/operations/arguments.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/listed.hpp"
#include "tiles/ell/ell_storage.hpp"

namespace tegula::test {
namespace {

constexpr Index block_rows = 64;

template <class T>
struct SparseSystem {
  SparseSystem(Listed<T> entries, Dense sides) : listed(std::move(entries)), b(std::move(sides)) {}
  explicit SparseSystem(const Listed<T>& entries)
      : SparseSystem(entries, random_matrix(entries.m, 1, complex_type<T>, 1)) {}

  Convergence solve(Krylov method, const LinearOperator<T>& preconditioner = {},
                    const IterativeOptions& options = {}) {
    x = a.zeros(b.rows(), b.columns());
    return iterate(method, a, x, sides(), preconditioner, options);
  }

  NotConverged failure(Krylov method, const IterativeOptions& options = {}) {
    try {
      solve(method, {}, options);
    } catch (const NotConverged& stop) {
      CHECK(std::abs(stop.convergence().residual - residual()) < 1e-12);
      return stop;
    }
    throw std::logic_error(fmt::format("it converged, and the true residual is {}", residual()));
  }

  [[nodiscard]] TileMatrix<T> sides() const { return tiled<T>(shared_runtime(), b, {.tile = 100}); }

  /// Of the worst column, relative to b's unless that is zero.
  [[nodiscard]] double residual() const {
    const Dense r = combined(1, b, -1, listed * dense_of(x));
    long double worst = 0;
    for (Index j = 0; j < b.columns(); ++j) {
      long double of_r = 0;
      long double of_b = 0;
      for (Index i = 0; i < b.rows(); ++i) {
        of_r += std::norm(r(i, j));
        of_b += std::norm(b(i, j));
      }
      if (of_r != 0 && !(std::sqrt(of_r / of_b) <= worst)) worst = std::sqrt(of_r / of_b);
    }
    return static_cast<double>(worst);
  }

  Listed<T> listed;
  Dense b;
  EllMatrix<T> a = listed.in_ell(block_rows);
  TileMatrix<T> x = a.zeros(b.rows(), b.columns());
};

Listed<double> diagonal_of(const std::vector<double>& entries) {
  Listed<double> a(std::ssize(entries), std::ssize(entries));
  for (Index i = 0; i < a.m; ++i) a.append(i, i, entries[i]);
  return a;
}

// The textbook's CG or BiCGStab, in extended precision: the residual after each step.
template <class T>
std::vector<double> textbook_history(Krylov method, const Listed<T>& a, const Dense& b, int steps) {
  const auto inner = [](const Dense& x, const Dense& y) { return (applied(Op::adjoint, x) * y)(0, 0); };
  std::vector<double> history{1};
  Dense r = b;
  Dense p = b;
  const auto column = TileMatrix<T>::zeros(shared_runtime(), b.rows(), 1);
  const Dense shadow = dense_of(detail::as_matrix(detail::random_like(detail::input(column))));
  for (int step = 0; step < steps; ++step) {
    const Dense v = a * p;
    const bool cg = method == Krylov::cg;
    const Exact rho = inner(cg ? r : shadow, r);
    const Exact alpha = rho / inner(cg ? p : shadow, v);
    r = combined(1, r, -alpha, v);
    if (cg) {
      p = combined(1, r, inner(r, r) / rho, p);
    } else {
      const Dense t = a * r;
      const Exact omega = inner(t, r) / inner(t, t);
      r = combined(1, r, -omega, t);
      p = combined(1, r, inner(shadow, r) / rho * alpha / omega, combined(1, p, -omega, v));
    }
    history.push_back(norm_of(r, Norm::frobenius) / norm_of(b, Norm::frobenius));
  }
  return history;
}

// Hermitian for CG.
template <class T>
Listed<T> grid_for(Krylov method, Index side) {
  return grid_matrix<T>(side, rounded<T>(method == Krylov::cg ? Exact{0, 0.125} : Exact{0.25, 0.125}));
}

}  // namespace

TEMPLATE_TEST_CASE("CG and BiCGStab take the textbook's steps", "", double, ComplexDouble) {
  const Krylov method = GENERATE(Krylov::cg, Krylov::bicgstab);
  SparseSystem<TestType> system(grid_for<TestType>(method, 12));
  const NotConverged stop = system.failure(method, {.max_iterations = 8});
  CHECK(stop.cause() == NotConverged::Cause::iteration_limit);
  CHECK_CONTAINS(stop.what(), "reached its limit after 8 steps, at a residual of");
  const std::vector<double> expected = textbook_history(method, system.listed, system.b, 8);
  REQUIRE(stop.convergence().history.size() == expected.size());
  for (std::size_t k = 0; k < expected.size(); ++k)
    CHECK(std::abs(stop.convergence().history[k] / expected[k] - 1) < 1e-10);
}

TEMPLATE_TEST_CASE("each method meets the tolerance, sooner with a better preconditioner", "", double,
                   ComplexDouble) {
  using T = TestType;
  const Krylov method = GENERATE(Krylov::cg, Krylov::gmres, Krylov::bicgstab);
  CAPTURE(method);
  Listed<T> listed = grid_for<T>(method, 9);
  for (std::size_t k = 0; k < listed.values.size(); ++k)
    listed.values[k] *= static_cast<double>((1 + listed.rows[k] % 3) * (1 + listed.columns[k] % 3));
  SparseSystem<T> system(listed);
  Index before = 1000;
  for (const LinearOperator<T>& preconditioner :
       {jacobi(system.a), block_jacobi(system.a, 20), chebyshev(system.a)}) {
    std::vector<double> told{1};
    const auto tell = [&](Index /*step*/, double residual) { told.push_back(residual); };
    const Convergence result =
        system.solve(method, preconditioner, {.tolerance = 1e-6, .restart = 8, .progress = tell});
    CHECK(system.residual() <= 1e-6);
    CHECK(std::abs(result.residual - system.residual()) < 1e-14);
    CHECK(result.iterations == std::ssize(told) - 1);
    CHECK(std::equal(told.begin() + 1, told.end(), result.history.begin() + 1, result.history.end()));
    CHECK((told.back() <= 1e-6 && told.rbegin()[1] > 1e-6));
    CHECK(result.iterations < std::exchange(before, result.iterations));
  }
}

TEMPLATE_TEST_CASE("an exact preconditioner needs one step", "", double, ComplexDouble) {
  using T = TestType;
  const Krylov method = GENERATE(Krylov::gmres, Krylov::bicgstab);
  constexpr Index n = 75;
  const Dense given = sparse_matrix(n, n, complex_type<T>, [](Index i, Index j) { return i / 10 == j / 10; });
  SparseSystem<T> blocks{Listed<T>(given)};
  CHECK(blocks.solve(method, block_jacobi(blocks.a, 10)).iterations == 1);
  const auto factor = lu(tiled<T>(shared_runtime(), given, {.tile = 40}));
  CHECK(blocks.solve(method, factor).iterations == 1);
  CHECK(blocks.residual() < 1e-12);

  SparseSystem<T> scales{Listed<T>(sparse_matrix(n, n, complex_type<T>, std::equal_to{}))};
  CHECK(scales.solve(method, jacobi(scales.a)).iterations == 1);
}

TEST_CASE("the user's functions are the operator and the preconditioner") {
  Runtime& runtime = shared_runtime();
  constexpr Index n = 40;
  const Dense given = positive_definite(n, false, 1);
  SparseSystem<double> system{Listed<double>(given)};
  const auto dense = tiled<double>(runtime, given, {.tile = 16});
  const auto by_tiles = [&](const TileMatrix<double>& x, TileMatrix<double>& y) {
    multiply(1, dense, x, 1, y);
  };
  const auto on_host = [&](const TileMatrix<double>& x, TileMatrix<double>& y) {
    y = tiled<double>(runtime, combined(0.5, dense_of(x), 0, Dense(n, 1)), {});
  };
  system.x = TileMatrix<double>::zeros(runtime, n, 1, {.tile = 16});
  const Index steps = iterate(Krylov::cg, by_tiles, system.x, system.sides(), on_host).iterations;
  CHECK(system.residual() <= 1e-8);
  CHECK(steps == system.solve(Krylov::cg).iterations);

  int calls = 0;
  const auto failing = [&](const TileMatrix<double>& x, TileMatrix<double>& y) {
    if (++calls == 3) throw std::domain_error("mine");
    add(x, y);
  };
  CHECK_FAILS(std::domain_error, system.solve(Krylov::cg, failing), "mine");
  CHECK(system.solve(Krylov::cg).iterations == steps);
}

TEST_CASE("each column is solved on its own, at any magnitude, and a zero one gives zeros") {
  const Krylov method = GENERATE(Krylov::cg, Krylov::gmres, Krylov::bicgstab);
  constexpr Index n = 81;
  Dense b = random_matrix(n, 6, false, 1);
  for (Index i = 0; i < n; ++i) {
    b(i, 1) *= std::ldexp(1.0L, 700);
    b(i, 2) = 0;
    b(i, 4) *= std::ldexp(1.0L, -700);
    // An eigenvector, which is solved in one step and must then stay so.
    b(i, 5) = static_cast<double>(std::sin(M_PI * static_cast<double>(i % 9 + 1) / 10) *
                                  std::sin(M_PI * static_cast<double>(i - i % 9 + 9) / 90));
  }
  SparseSystem<double> system(grid_matrix<double>(9), b);
  Dense guess(n, 6);
  guess(5, 2) = 3;
  system.x = tiled<double>(shared_runtime(), guess, {});
  iterate(method, system.a, system.x, system.sides(), jacobi(system.a));
  CHECK(system.residual() <= 1e-8);
  const Convergence again = iterate(method, system.a, system.x, system.sides());
  CHECK((again.iterations == 0 && again.history == std::vector{again.residual}));
  CHECK(SparseSystem<double>(grid_matrix<double>(3), Dense(9, 1)).solve(method).residual == 0);
  CHECK(SparseSystem<double>(Listed<double>(0, 0)).solve(method).iterations == 0);
}

TEST_CASE("the answer is that of the step that met the tolerance, though the next was on its way") {
  const Krylov method = GENERATE(Krylov::cg, Krylov::gmres, Krylov::bicgstab);
  // The residual falls slowly until the three large eigenvalues are gone, and then at once.
  SparseSystem<double> system(diagonal_of({1, 1 + 1e-5, 1 - 1e-5, 3, 10, 30}));
  const Convergence result = system.solve(method, {}, {.tolerance = 1e-3});
  CHECK(result.history.back() > 1e-12);
  CHECK(std::abs(system.residual() - result.history.back()) < 1e-13);
}

TEST_CASE("an iteration that fails says why, and leaves its best answer") {
  using Cause = NotConverged::Cause;
  CHECK(SparseSystem<double>(diagonal_of({3, 2, -1, 5, 4})).failure(Krylov::cg).cause() == Cause::indefinite);
  CHECK(SparseSystem<double>(diagonal_of({-1, -2})).solve(Krylov::cg).iterations == 2);

  Listed<double> rotation(2, 2);
  rotation.append(0, 1, 1);
  rotation.append(1, 0, -1);
  SparseSystem<double> turning(rotation, dense_of<double>({1, 0}, 2, 1, 2));
  CHECK_CONTAINS(turning.failure(Krylov::bicgstab).what(), "BiCGStab broke down");
  CHECK_CONTAINS(turning.failure(Krylov::gmres, {.restart = 1}).what(), "stagnated after 1 step");
  CHECK(turning.solve(Krylov::gmres).iterations == 2);

  SparseSystem<double> singular(diagonal_of({1, 2, 0}));
  CHECK(singular.failure(Krylov::gmres, {.restart = 2}).cause() == Cause::stagnation);
  // The recurrence's residual falls without end, but the true one does not. With 16 rows, rounding makes
  // that zero once in a thousand times.
  SparseSystem<double> grid(grid_matrix<double>(7));
  const NotConverged exacting = grid.failure(Krylov::cg, {.tolerance = 1e-20});
  CHECK_CONTAINS(exacting.what(), "rounding allows no less");
  CHECK(exacting.convergence().residual < 1e-14);
  CHECK(SparseSystem<double>(diagonal_of({1e200, 2e200})).solve(Krylov::gmres).iterations == 1);
}

TEST_CASE("what an iteration cannot take is refused") {
  std::vector<double> entries(100, 1);
  entries[70] = 0;
  SparseSystem<double> system(diagonal_of(entries));
  const EllMatrix<double> tiny = diagonal_of({1, 1e-310}).in_ell();
  CHECK_FAILS(NumericalFailure, jacobi(tiny), "the diagonal, which is out of range in row 2");
  CHECK_FAILS(NumericalFailure, chebyshev(tiny), "row 2");
  CHECK_FAILS(NumericalFailure, block_jacobi(system.a), "that of rows 65 to 96 is singular");
  CHECK_FAILS(InvalidInput, block_jacobi(system.a, 0), "from 1 to 255 rows");
  CHECK_FAILS(InvalidInput, system.solve(Krylov::cg, {}, {.tolerance = 0}), "the tolerance must be");
  CHECK_FAILS(InvalidInput, system.solve(Krylov::gmres, {}, {.restart = 0}), "the restart must be");
  CHECK_FAILS(InvalidInput, system.solve(Krylov::cg, jacobi(diagonal_of({1, 2}).in_ell())),
              "the preconditioner has 2 rows, but the right-hand side has 100");
  CHECK_FAILS(InvalidInput, iterate(Krylov::gmres, Listed<double>(100, 3).in_ell(), system.x, system.sides()),
              "not square");
  system.b(99, 0) = HUGE_VAL;
  CHECK_FAILS(InvalidInput, system.solve(Krylov::cg), "right-hand side has an entry that is not finite");
}

TEST_CASE("a block receives only the entries of x that it has columns for") {
  constexpr Index side = 16;
  const EllMatrix<double> a = grid_matrix<double>(side).in_ell(block_rows);
  const auto& messages = detail::Internals::storage(a)->messages();
  CHECK(std::ssize(messages) == 2 * (std::min(shared_runtime().ranks(), 4) - 1));
  for (const auto& message : messages) CHECK(message.reach.entries == side);
}

}  // namespace tegula::test
