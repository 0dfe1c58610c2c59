// Equilibration, refinement, the condition estimate, and LU in mixed precision.

#include "solvers/precision/mixed_solver.hpp"
#include "tests/support/solving.hpp"

namespace tegula::test {
namespace {

// From 2⁻ʳᵃⁿᵍᵉ to 2ʳᵃⁿᵍᵉ, in no order.
std::vector<double> wild_weights(Index n, Index range, Index stride) {
  std::vector<double> weights(n);
  for (Index i = 0; i < n; ++i)
    weights[i] = std::ldexp(1.0, static_cast<int>(i * stride % n * 2 * range / (n - 1) - range));
  return weights;
}

Dense wilkinson(Index n) {
  Dense a(n, n);
  for (Index k = 0; k < n * n; ++k)
    a(k % n, k / n) = k % n == k / n || k / n == n - 1 ? 1 : k % n > k / n ? -1 : 0;
  return a;
}

}  // namespace

TEGULA_SCALAR_TEST("equilibration undoes bad scaling, and the factor still speaks of A") {
  using T = TestType;
  constexpr Index n = 23;
  const bool sparse = GENERATE(false, true);
  const Dense plain = shuffled(unsymmetric(n, band_shape(sparse ? 3 : n), complex_type<T>, 1), 1);
  const std::vector<double> rows = wild_weights(n, DoubleScalar<T> ? 333 : 40, 5);
  const Dense a = weighted(rows, plain, wild_weights(n, 3, 7));
  const auto matrix =
      sparse ? as_sparse<T>(a, {.tile = 6}, Ordering::rcm) : tiled<T>(shared_runtime(), a, {.tile = 6});
  const Equilibration weights = equilibration(matrix);
  const Dense scaled = weighted(weights.rows, a, weights.columns);
  for (Index k = 0; k < n; ++k) {
    std::array<long double, 2> largest{};
    for (Index i = 0; i < n; ++i)
      largest = {std::max(largest[0], std::abs(scaled(k, i))), std::max(largest[1], std::abs(scaled(i, k)))};
    CHECK((std::ranges::min(largest) >= 1 && std::ranges::max(largest) < 2));
  }
  const auto factor = lu(matrix, weights);
  CHECK(std::abs(factor.log_determinant().get() - Eliminated(a).log_determinant()) < 100 * error_bound<T>);
  // Each row counts alike in the system that was not scaled.
  const Dense b = random_matrix(n, 2, complex_type<T>, 2);
  auto x = tiled<T>(shared_runtime(), weighted(rows, b, {}), {});
  auto y = tiled<T>(shared_runtime(), b, {});
  factor.solve(x);
  factor.solve(y, Op::adjoint);
  const Dense by_columns = weighted(std::vector<double>(n, 1), plain, wild_weights(n, 3, 7));
  CHECK(backward_error_of(by_columns, dense_of(x), b) <= error_bound<T>);
  CHECK(backward_error_of(applied(Op::adjoint, by_columns), weighted(rows, dense_of(y), {}), b) <=
        error_bound<T>);
  CHECK_FAILS(InvalidInput, lu(matrix, {{1}, {1}}), "1 weights");
  CHECK_FAILS(InvalidInput, lu(matrix, {std::vector<double>(n), weights.columns}), "must be positive");
}

TEST_CASE("refinement corrects what growth has cost, or says that it cannot") {
  const auto refined = [](const Dense& a, Pivoting pivoting, Op op) {
    const auto matrix = tiled<double>(shared_runtime(), a, {.tile = a.rows() / 3});
    const Dense side = combined(1 / 3.0L, random_matrix(a.rows(), 2, false, 1), 0, Dense(a.rows(), 2));
    const auto b = tiled<double>(shared_runtime(), side, {});
    const auto factor = lu(matrix, pivoting);
    auto x = copy(b);
    factor.solve(x, op);
    const Refinement outcome = refine(matrix, factor, x, b, op);
    CHECK(backward_error_of(applied(op, a), dense_of(x), side) <= 1e-14);
    return outcome.iterations;
  };
  Dense tiny_pivot = random_matrix(12, 12, false, 1);
  tiny_pivot(0, 0) = 0x1p-30;
  CHECK(refined(tiny_pivot, Pivoting::partial, Op::none) == 0);
  CHECK(refined(tiny_pivot, Pivoting::none, Op::transpose) > 0);
  CHECK(refined(wilkinson(45), Pivoting::partial, Op::none) > 0);
  CHECK_FAILS(NumericalFailure, refined(wilkinson(200), Pivoting::partial, Op::none), "after refinement");
}

TEST_CASE("refinement judges the scaled system, and no checked call passes a singular matrix") {
  const auto matrix = [](const std::vector<double>& columns) {
    return tiled<double>(shared_runtime(), dense_of(columns, 2, std::ssize(columns) / 2, 2), {});
  };
  const auto refined = [&](const std::vector<double>& entries, const std::vector<double>& side) {
    const auto a = matrix(entries);
    const auto factor = lu(a);
    auto x = matrix(side);
    factor.solve(x);
    refine(a, factor, x, matrix(side));
    return dense_of(x);
  };
  CHECK(distance(refined({2, 1, 2e20, 1}, {2e20, 2}), dense_of<double>({1, 1}, 2, 1, 2)) < 1e-15);
  constexpr double tiniest = std::numeric_limits<double>::denorm_min();
  CHECK(std::abs(refined({4e-160, 1e-160, 1e-160, 3e-160}, {tiniest, 4 * tiniest})(0, 0) * 1e-160L /
                     Exact(tiniest) +
                 1 / 11.0L) < 1e-14);
  CHECK_FAILS(NumericalFailure, refined({0.1, 0.3, 0.3, 0.9}, {0.4, 1.2}), "singular to working precision");
  // Its second pivot is positive, however it is rounded.
  const std::vector<double> singular{1, 1, 1, std::nextafter(1.0, 2.0)};
  for (const std::vector<double>& side : {std::vector{1.0, 0.0}, {4.0, 4.0}}) {
    auto x = matrix(side);
    CHECK_FAILS(NumericalFailure, mixed_cholesky(matrix(singular)).solve(x), "singular to working precision");
  }
  CHECK_FAILS(NumericalFailure, log_determinant(matrix(singular)).get(), "singular to working precision");
}

TEMPLATE_TEST_CASE("rcond is within a factor of 3 of the true one for each method", "", float,
                   ComplexDouble) {
  using T = TestType;
  constexpr Index n = 24;
  const auto check = [](const Dense& a, const auto& factored) {
    const auto matrix = tiled<T>(shared_runtime(), a, {.tile = 12});
    const double ratio =
        reciprocal_condition(factored(matrix), norm(matrix, Norm::one).get()) * condition_of(a);
    CHECK((ratio > 0.99 && ratio < 3));
  };
  const auto by_lu = [](const TileMatrix<T>& a) { return lu(a, equilibration(a)); };
  check(random_matrix(n, n, complex_type<T>, 1), by_lu);
  check(weighted(wild_weights(n, 20, 5), unsymmetric(n, band_shape(2), complex_type<T>, 2), {}), by_lu);
  check(indefinite(n, band_shape(4), complex_type<T>, 3), [](const TileMatrix<T>& a) { return ldl(a); });
  check(with_spectrum(
            n, [](long double t) { return std::pow(1e-4L, t); }, complex_type<T>, 4),
        [](const TileMatrix<T>& a) { return cholesky(a); });
}

TEMPLATE_TEST_CASE("LU in mixed precision is as accurate in each row, however they are scaled", "", double,
                   ComplexDouble) {
  using T = TestType;
  constexpr Index n = 30;
  const auto [updates, op] =
      GENERATE(std::pair{detail::Updates::native, Op::adjoint}, std::pair{detail::Updates::half, Op::none});
  const bool sparse = complex_type<T> == (op == Op::none);
  const Dense plain = unsymmetric(n, band_shape(sparse ? 6 : n), complex_type<T>, 1);
  const std::vector<double> rows = wild_weights(n, 333, 7);
  const Dense a = weighted(rows, plain, {});
  const Dense b = random_matrix(n, 2, complex_type<T>, 2);
  detail::MixedSolver<T> solver(
      sparse ? as_sparse<T>(a, {.tile = 8}, Ordering::natural) : tiled<T>(shared_runtime(), a, {.tile = 15}),
      detail::Definite::no, updates);
  auto x = tiled<T>(shared_runtime(), op == Op::none ? weighted(rows, b, {}) : b, {});
  const Refinement outcome = solver.solve(x, op);
  CHECK(outcome.fallback == Fallback::none);
  CHECK((outcome.iterations > 1 && outcome.iterations <= (op == Op::none ? 12 : 5)));
  CHECK(backward_error_of(applied(op, plain), op == Op::none ? dense_of(x) : weighted(rows, dense_of(x), {}),
                          b) <= 1e-14);
}

TEST_CASE("only double precision declares a matrix singular") {
  const auto solved = [](double excess) {
    auto factor = mixed_lu(TileMatrix<double>::generate(
        shared_runtime(), 2, 2, [=](Index i, Index j) { return i + j == 2 ? 1 + excess : 1; }));
    auto x = TileMatrix<double>::generate(shared_runtime(), 2, 1,
                                          [=](Index i, Index /*j*/) { return i * excess; });
    const Refinement outcome = factor.solve(x);
    CHECK(outcome.fallback == Fallback::bad_pivot);
    return dense_of(x)(1, 0);
  };
  CHECK(solved(0x1p-40) == 1.0L);
  CHECK_FAILS(Singular, solved(0), "column 2 ");
}

}  // namespace tegula::test
