// The checked solver, on every form in which a user may hold a matrix.

#include <numeric>

#include "tests/support/hardware.hpp"
#include "tests/support/held.hpp"

namespace tegula::test {
namespace {

template <class T>
void check_solver(Solver<T>& solver, const Dense& a, bool has_matrix = true) {
  const Index n = a.rows();
  const Eliminated eliminated(a);
  const Dense inverse = eliminated.inverse();
  const double tolerance = 10 * error_bound<T> * condition_of(a);
  CHECK(std::abs(solver.log_determinant() - eliminated.log_determinant()) <= tolerance);
  CHECK(std::abs(Exact(solver.sign()) - eliminated.sign()) <= tolerance);

  const std::vector<Index> rows{1, 0, n - 1, 2};
  const std::vector<Index> columns{0, 1, 0, 2};
  const std::vector<T> far = solver.inverse_entries({SparseFormat::coordinate, n, n, rows, columns});
  const std::vector<T> near =
      solver.inverse_entries({SparseFormat::coordinate, n, n, {rows.data(), 2}, {columns.data(), 2}});
  const std::vector<T> diagonal = solver.inverse_diagonal();
  Dense found(n, n);
  solver.inverse_columns([&](const BlockArray<const T>& run) {
    for (Index k = 0; k < n * run.columns; ++k) found(k % n, run.column + k / n) = run.data[k];
  });
  const double least = tolerance * norm_of(inverse, Norm::max);
  CHECK(distance(found, inverse) <= least);
  for (std::size_t k = 0; k < rows.size(); ++k)
    CHECK(std::abs(Exact(far[k]) - inverse(rows[k], columns[k])) <= least);
  CHECK(std::abs(Exact(near[1]) - inverse(0, 1)) <= least);
  CHECK(std::abs(Exact(diagonal[5]) - inverse(5, 5)) <= least);

  for (const Op op : {Op::none, Op::transpose, Op::adjoint, Op::none}) {
    const Dense b = random_matrix(n, 2, complex_type<T>, 7 + static_cast<unsigned>(op));
    std::vector<T> x;
    const Report report = solver.solve(array_of<T>(b, n), x, op);
    CHECK(backward_error_of(applied(op, a), dense_of(x, n, 2, n), b) <= error_bound<T>);
    if (has_matrix) check_digits(report, x, applied(op, inverse) * b);
  }
}

TEMPLATE_TEST_CASE("a solver gives right answers, determinants and inverses from every form", "[long]", float,
                   double, ComplexFloat, ComplexDouble) {
  using T = TestType;
  constexpr Index n = 29;
  shared_runtime();
  const Form form = GENERATE(from_range(all_forms));
  const Index tile = GENERATE(0, 8);
  // Ranks are slow with so many waits, and would have nothing to share of a single tile.
  if (shared_runtime().ranks() > 1 && (tile == 0 || DoubleScalar<T> == complex_type<T>)) return;
  CAPTURE(static_cast<int>(form), tile);
  const Dense definite = rounded_to<T>(shaped(n, band_shape(4), complex_type<T>, 1));
  for (const Structure structure :
       {Structure::general, Structure::hermitian_lower, Structure::hermitian_upper}) {
    if (form == Form::generated && structure != Structure::general) continue;
    const Held<T> held(definite, form, structure);
    Solver<T> solver(held.matrix(), {.tile = tile});
    CHECK(solver.report().method == Method::cholesky);
    check_solver(solver, definite);
  }
  const Dense general = rounded_to<T>(unsymmetric(n, band_shape(4), complex_type<T>, 2));
  Held<T> held(general, form);
  Solver<T> solver(held.matrix(), {.tile = tile});
  CHECK(solver.report().method == Method::lu);
  CHECK(solver.report().symmetry == Op::none);
  CHECK(std::abs(std::log(solver.report().rcond.value_or(0) * condition_of(general))) < std::log(3));
  check_solver(solver, general);
  if (form == Form::generated) return;

  held.fill(definite);
  solver.refactor(held.values.data());
  CHECK(solver.report().method == Method::cholesky);
  solver.release_matrix();
  std::ranges::fill(held.values, T{NAN});
  check_solver(solver, definite, false);
}

TEMPLATE_TEST_CASE("every method and precision solves through the one call, also transposed", "", double,
                   ComplexDouble) {
  using T = TestType;
  constexpr Index n = 33;
  shared_runtime();
  const Dense a = rounded_to<T>(shaped(n, band_shape(4), complex_type<T>, 3));
  const Dense b = random_matrix(n, 2, complex_type<T>, 4);
  const Held<T> held(a, GENERATE(Form::by_rows, Form::compressed_rows));
  const SolveOptions options = GENERATE(
      SolveOptions{.method = Method::ldl}, SolveOptions{.method = Method::lu, .pivoting = Pivoting::none},
      SolveOptions{.precision = Precision::mixed},
      SolveOptions{.method = Method::lu, .precision = Precision::mixed},
      SolveOptions{.precision = Precision::single}, SolveOptions{.ordering = Ordering::amd},
      SolveOptions{.ordering = Ordering::nested}, SolveOptions{.sparse = false},
      SolveOptions{.method = Method::cg, .tolerance = 1e-13},
      SolveOptions{.method = Method::gmres, .tolerance = 1e-13},
      SolveOptions{.method = Method::bicgstab, .tolerance = 1e-13});
  const double bound = options.precision == Precision::single ? 1e-5 : options.tolerance.value_or(1e-14);
  std::vector<T> x;
  const Report report = solve(held.matrix(), array_of<T>(b, n), x, options);
  CHECK(backward_error_of(a, dense_of(x, n, 2, n), b) <= bound);
  CHECK(report.method == (options.method == Method::automatic ? Method::cholesky : options.method));
  CHECK(report.precision == std::max(options.precision, Precision::full));
  Solver<T> solver(held.matrix(), options);
  solver.solve(array_of<T>(b, n), x, Op::transpose);
  CHECK(backward_error_of(applied(Op::transpose, a), dense_of(x, n, 2, n), b) <= bound);
  if (options.tolerance) {
    CHECK_FAILS(InvalidInput, static_cast<void>(solver.log_determinant()), "only solves");
  } else {
    CHECK(std::abs(solver.log_determinant() - log_determinant_of(a)) <= 1e-11);
  }
}

TEST_CASE("vectors may be by rows, have gaps, and be overwritten by their answers") {
  constexpr Index n = 12;
  shared_runtime();
  const Dense a = unsymmetric(n, band_shape(4), false, 1);
  const Dense b = random_matrix(n, 3, false, 2);
  const Held<double> held(a, Form::by_columns);
  std::vector<double> by_rows = array_of<double>(applied(Op::transpose, b), 5, Structure::general, 77);
  std::vector<double> by_columns(3 * (n + 1), 77);
  solve(held.matrix(), {by_rows.data(), 3, 5, MemoryOrder::by_rows}, {by_columns.data(), 3, n + 1});
  CHECK(backward_error_of(a, dense_of(by_columns, n, 3, n + 1), b) <= 1e-14);
  const Vectors<double> both{by_rows.data(), 3, 5, MemoryOrder::by_rows};
  solve(held.matrix(), both, both);
  CHECK(backward_error_of(a, applied(Op::transpose, dense_of(by_rows, 3, n, 5)), b) <= 1e-14);
  CHECK(std::ranges::count(by_rows, 77) == 2 * n);
  CHECK(std::ranges::count(by_columns, 77) == 3);
}

TEST_CASE("a matrix is Hermitian within 1e-14 of its diagonal's scale") {
  using Entries = std::vector<ComplexDouble>;
  shared_runtime();
  const int way = GENERATE(0, 1, 2);
  const auto symmetry_of = [&](const Entries& entries) {
    const std::vector<Index> rows{0, 1, 0, 1};
    const std::vector<Index> columns{0, 0, 1, 1};
    const auto a = way == 2 ? Matrix<ComplexDouble>::sparse({SparseFormat::coordinate, 2, 2, rows, columns},
                                                            entries.data())
                            : Matrix<ComplexDouble>::dense(entries.data(), 2);
    return Solver<ComplexDouble>(a, {.tile = way}).report().symmetry;
  };
  const ComplexDouble i{0, 1};
  CHECK(symmetry_of({1e300, 0.9e136, 0, 1}) == Op::adjoint);
  CHECK(symmetry_of({1e300, 1.1e136, 0, 1}) == Op::none);
  CHECK(symmetry_of({1e-200, 0.9e-214, 0, 1e-200}) == Op::adjoint);
  CHECK(symmetry_of({1e300, -1e300, 1e300, 1e300}) == Op::none);
  CHECK(symmetry_of({2, 1.0 - i, 1.0 + i, 2}) == Op::adjoint);
  CHECK(symmetry_of({2, 1.0 + i, 1.0 + i, 2}) == Op::transpose);
  CHECK(symmetry_of({2, 0, 0, 2.0 + 1e-9 * i}) == Op::transpose);
}

TEMPLATE_TEST_CASE("samples have the covariance that was asked for", "", double, ComplexFloat) {
  using T = TestType;
  constexpr Index n = 29;
  shared_runtime();
  const Form form = GENERATE(Form::by_columns, Form::by_rows, Form::coordinate);
  const Index tile = GENERATE(0, 8);
  CAPTURE(static_cast<int>(form), tile);
  const Dense a = rounded_to<T>(shaped(n, band_shape(4), complex_type<T>, 1));
  Held<T> held(a, form);
  Solver<T> solver(held.matrix(), {.tile = tile});
  // The identity as noise gives a root of the covariance.
  const auto check_root = [&](Covariance covariance, const Dense& wanted) {
    std::vector<T> root(n * n);
    for (Index k = 0; k < n; ++k) root[k + k * n] = 1;
    solver.sample({root.data(), n}, {root.data(), n}, covariance);
    const Dense x = dense_of(root, n, n, n);
    CHECK(distance(x * applied(Op::adjoint, x), wanted) <=
          10 * error_bound<T> * condition_of(a) * norm_of(wanted, Norm::max));
  };
  check_root(Covariance::matrix, a);
  check_root(Covariance::inverse, inverse_of(a));

  held.fill(rounded_to<T>(unsymmetric(n, band_shape(4), complex_type<T>, 2)));
  solver.refactor(held.values.data());
  CHECK_FAILS(NumericalFailure, check_root(Covariance::inverse, a), "need a Cholesky factor");
}

TEST_CASE("without a runtime a small problem starts none, and a larger one's gives way to the user's") {
  stop_shared_runtime();
  const Dense a = shaped(40, band_shape(4), false, 1);
  std::vector<double> x;
  CHECK(solve_for_ones(Held<double>(a, Form::by_rows).matrix(), x).stage_seconds.start == 0);
  {
    const Held<double> held(a, Form::coordinate);
    const Solver<double> solver(held.matrix());
    CHECK(solver.report().stage_seconds.start > 0);
    CHECK_FAILS(InvalidInput, Runtime({.local = true}), "already running");
  }
  CHECK(shared_runtime().cpus() == test_options().cpus);
  CHECK(std::ranges::all_of(x, [](double entry) { return std::abs(entry - 1) < 1e-13; }));
}

TEST_CASE("a matrix that has no tiles of its own is read once") {
  constexpr Index n = 96;
  if (shared_runtime().ranks() > 1) return;
  const Dense a = GENERATE(positive_definite(n, false, 1), random_matrix(n, n, false, 2));
  std::atomic<Index> entries = 0;
  const auto generated = Matrix<double>::generated(n, [&](const BlockArray<double>& block) {
    for (Index k = 0; k < block.rows * block.columns; ++k, ++entries)
      block.data[k % block.rows + k / block.rows * block.ld] =
          rounded<double>(a(block.row + k % block.rows, block.column + k / block.rows));
  });
  std::vector<double> x;
  solve_for_ones(generated, x, {.precision = GENERATE(Precision::full, Precision::mixed), .tile = 32});
  // A corner tells how to cut it.
  CHECK(entries == n * n + 16);
}

TEST_CASE("a kernel matrix solves by ULV or by a dense factor, which also gives its determinant") {
  constexpr Index n = 300;
  std::vector<double> points(n);
  std::iota(points.begin(), points.end(), 0);
  const KernelMatrix<double> kernel(shared_runtime(), points, 1,
                                    {.kernel = Kernel::exponential, .length = 2});
  Solver<double> solver(Matrix<double>::kernel(kernel), {.ulv = UlvOptions{.leaf = 64}});
  std::vector<double> x;
  CHECK(solver.solve(std::vector<double>(n, 1), x).method == Method::ulv);
  // The inverse is tridiagonal, and known.
  const double rho = std::exp(-0.5);
  CHECK(std::abs(x[n / 2] - (1 - rho) / (1 + rho)) < 1e-7);
  CHECK(std::abs(solver.log_determinant() - (n - 1) * std::log(1 - rho * rho)) < 1e-10);
  CHECK(std::abs(solver.inverse_diagonal()[0] - 1 / (1 - rho * rho)) < 1e-12);
}

}  // namespace
}  // namespace tegula::test
