// When the checks of a mixed solve may do without products with A.

#include "solvers/precision/mixed_solver.hpp"
#include "tests/support/solving.hpp"

namespace tegula::test {
namespace {

/// One eigenvalue stands alone, at 10 to the power of minus this.
Dense with_outlier(Index n, int exponent, bool complex) {
  return with_spectrum(
      n, [=](long double t) { return t > 0.999 ? std::pow(10.0L, -exponent) : 1 - t / 2; }, complex, 1);
}

}  // namespace

TEST_CASE("steps are close only while each has about the length 1, and gains enough") {
  const auto holds = [](const std::vector<std::pair<double, double>>& steps) {
    detail::Closeness closeness;
    // The first column is zero.
    for (const auto& [descent, curvature] : steps) closeness.take({0, descent}, {0, curvature});
    return closeness.holds();
  };
  CHECK(holds({{1, 1.1}, {1e-2, 0.9e-2}}));
  CHECK_FALSE(holds({{1, 1}, {1e-4, 1e-6}, {1e-9, 1e-9}}));
  CHECK_FALSE(holds({{1, 2}}));
  CHECK_FALSE(holds({{1, -1}}));
  CHECK_FALSE(holds({{1, 1}, {0.1, 0.1}}));
  CHECK_FALSE(holds({{NAN, NAN}}));
}

TEMPLATE_TEST_CASE("a factor counts as close only if it is near to the inverse, whatever b hides", "", double,
                   ComplexDouble) {
  using T = TestType;
  constexpr Index n = 64;
  const auto [updates, last_close] =
      GENERATE(std::pair{detail::Updates::native, 4}, std::pair{detail::Updates::half, 1});
  for (const int exponent : {1, 2, 3, 4, 5, 6, 7, 8, 10}) {
    // The probe shares the steps of up to three columns, and is otherwise in the first rough solve.
    const Index columns = 1 + exponent % 4;
    CAPTURE(static_cast<int>(updates), exponent);
    const Dense a = with_outlier(n, exponent, complex_type<T>);
    detail::MixedSolver<T> solver(tiled<T>(shared_runtime(), a, {Structure::hermitian_lower, 24}),
                                  detail::Definite::yes, updates, detail::Judge::caller);
    const Dense b = a * random_matrix(n, columns, complex_type<T>, 2);
    auto x = tiled<T>(shared_runtime(), b, {.tile = 24});
    solver.solve(x);
    CHECK(backward_error_of(a, dense_of(x), b) <= 1e-14);
    if (exponent <= last_close) CHECK(solver.is_close() == (columns < 4));

    const Dense sides = random_matrix(n, 2, complex_type<T>, 3);
    const Dense right = inverse_of(a) * sides;
    auto rough = tiled<T>(shared_runtime(), sides, {.tile = 24});
    solver.solve_roughly(rough, Op::none);
    CHECK(distance(dense_of(rough), right) <= 0.2 * norm_of(right, Norm::max));
    if (exponent <= last_close) CHECK(solver.is_close());
    if (exponent == 10) CHECK_FALSE(solver.is_close());
  }
}

TEST_CASE("a mixed solve finds the condition and the digits beside one small eigenvalue") {
  constexpr Index n = 160;
  shared_runtime();
  for (const int exponent : {1, 3, 5, 7, 9, 12}) {
    CAPTURE(exponent);
    const std::vector<double> entries = array_of<double>(with_outlier(n, exponent, false), n);
    const Dense a = dense_of(entries, n, n, n);
    const std::vector<double> b = array_of<double>(a * random_matrix(n, 1, false, 2), n);
    std::vector<double> x;
    const Report report = solve(tegula::Matrix<double>::dense(entries.data(), n), b, x,
                                {.precision = Precision::mixed, .tile = 64});
    const double ratio = report.rcond.value_or(0) * condition_of(a);
    CHECK((ratio > 0.8 && ratio < 3));
    const Dense right = inverse_of(a) * dense_of(b, n, 1, n);
    CHECK(distance(dense_of(x, n, 1, n), right) <=
          std::pow(10, -report.digits.value_or(99)) * norm_of(right, Norm::max));
  }
}

}  // namespace tegula::test
