// Least squares against exact answers, and beside LAPACK's gels.

#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/drawn.hpp"
#include "tests/support/fits.hpp"
#include "tests/support/general.hpp"
#include "tests/support/hardware.hpp"

namespace tegula::test {
namespace {

/// Checks that x is as good as LAPACK's, and has the digits that are claimed.
template <class T>
LstsqReport check_beside_lapack(const Dense& given_a, const Dense& given_b, const LstsqOptions& options = {},
                                typename GivenFit<T>::Form form = {}) {
  shared_runtime();
  const Dense a = rounded_to<T>(given_a);
  const Dense b = rounded_to<T>(given_b);
  const Dense right = exact_fit(a, b);
  const auto [x, report] = GivenFit<T>(a, form).solve(b, options);
  CAPTURE(report.method_name, report.reason, report.condition, report.refinement_steps);
  CHECK(report.rank == std::min(a.rows(), a.columns()));
  CHECK(relative_error(x, right) <= std::max(relative_error(lapack_fit<T>(a, b), right), 4 * epsilon<T>));
  CHECK(relative_error(x, right) <= std::pow(10, -report.digits));
  const Dense residuals = combined(1, b, -1, a * right);
  for (Index j = 0; j < b.columns(); ++j) {
    long double squares = 0;
    for (Index i = 0; i < b.rows(); ++i) squares += std::norm(residuals(i, j));
    CHECK(std::abs(report.residual_norms.at(j) - std::sqrt(squares)) <=
          10 * epsilon<T> *
              (norm_of(b, Norm::frobenius) + norm_of(a, Norm::frobenius) * norm_of(right, Norm::frobenius)));
  }
  return report;
}

/// One that A reaches, one that it nearly does, and one that is far from that.
Dense three_sides(const Dense& a, bool complex, unsigned seed) {
  const Dense reached = a * random_matrix(a.columns(), 3, complex, seed);
  return combined(1, reached, 1,
                  weighted(std::vector<double>(a.rows(), 1), random_matrix(a.rows(), 3, complex, seed + 1),
                           {0, 1e-8, 1}));
}

}  // namespace

TEGULA_SCALAR_TEST(
    "least squares is as accurate as gels at every condition, and takes the fastest method that can be") {
  using T = TestType;
  for (int power = 0; power <= (DoubleScalar<T> ? 13 : 4); power += power < 12 && DoubleScalar<T> ? 2 : 1) {
    const double condition = std::pow(10, power);
    const Dense a = with_condition(150, 12, condition, complex_type<T>, power);
    const bool is_wide = GENERATE(false, true);
    CAPTURE(power, is_wide);
    const Dense given = applied(is_wide ? Op::adjoint : Op::none, a);
    const LstsqReport report =
        check_beside_lapack<T>(given, three_sides(given, complex_type<T>, 1), {.tile = 5});
    CHECK((report.condition > condition / 2 && report.condition < 1.2 * condition));
    if (!DoubleScalar<T>) continue;
    // At 1e6 the normal equations serve some matrices.
    if (power != 6)
      CHECK(report.method == (power <= 4 ? LstsqMethod::normal_equations : LstsqMethod::cholesky_qr));
    CHECK(report.backward_error < 1e-12);
  }
}

TEMPLATE_TEST_CASE("rows that are weighted over ten orders of magnitude lose no digits", "", double,
                   ComplexDouble) {
  using T = TestType;
  // Householder's QR is at its best with the heavy rows first.
  const Index m = GENERATE(11, 25, 120);
  const int order = GENERATE(0, 1, 2, 3);
  constexpr Index n = 10;
  std::vector<double> weights(m);
  for (Index i = 0; i < m; ++i)
    weights[i] = order == 3 ? (i < n / 2 ? 1 : 1e-10)
                            : std::pow(10, -10.0 * static_cast<double>(i) / static_cast<double>(m - 1));
  if (order == 1) std::ranges::reverse(weights);
  if (order == 2) std::ranges::shuffle(weights, std::mt19937(1));
  CAPTURE(m, order);
  const Dense a = with_condition(m, n, 100, complex_type<T>, 1);
  check_beside_lapack<T>(weighted(weights, a, std::vector<double>(n, 1)),
                         weighted(weights, three_sides(a, complex_type<T>, 2), {1, 1, 1}));
}

TEST_CASE("polynomials are fitted to the last digits, in any units") {
  using Fit = std::tuple<Index, double, double>;
  const auto [degree, from, to] =
      GENERATE(Fit{3, 0, 1}, Fit{11, 0, 1}, Fit{15, 0, 1}, Fit{3, 1990, 2030}, Fit{6, 0, 3000});
  constexpr Index m = 200;
  Dense a(m, degree + 1);
  Dense b(m, 2);
  for (Index i = 0; i < m; ++i) {
    const double t = from + (to - from) * static_cast<double>(i) / (m - 1);
    for (Index j = 0; j <= degree; ++j) b(i, 0) += (a(i, j) = std::pow(t, j)) / std::pow<long double>(to, j);
    b(i, 1) = std::exp(std::sin(4 * t / to));
  }
  CAPTURE(degree, from, to);
  CHECK(check_beside_lapack<double>(a, b).is_scaled == (to > 1));
}

TEST_CASE("Läuchli's matrix is solved, whose normal equations round to a singular matrix") {
  constexpr Index n = 8;
  const Index m = GENERATE(n + 1, 5 * n);
  const double tiny = GENERATE(1e-6, 1e-9, 1e-12);
  Dense a(m, n);
  for (Index j = 0; j < n; ++j) {
    a(0, j) = 1;
    a(j + 1, j) = tiny;
  }
  CAPTURE(m, tiny);
  for (const auto form : {GivenFit<double>::by_columns, GivenFit<double>::sparse})
    check_beside_lapack<double>(a, three_sides(a, false, 1), {}, form);
}

TEST_CASE("Kahan's matrix has its rank found, which its diagonal hides") {
  shared_runtime();
  const Index n = GENERATE(40, 110);
  const Index m = n * GENERATE(1, 3);
  Dense a(m, n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i <= j; ++i) a(i, j) = std::pow(std::sin(1.2), i) * (i == j ? 1 : -std::cos(1.2));
  }
  CAPTURE(m, n);
  if (n == 40) return static_cast<void>(check_beside_lapack<double>(a, three_sides(a, false, 1)));
  // Its last diagonal entry is 5e-4, and its smallest singular value 2e-18.
  const Dense b = random_matrix(m, 1, false, 2);
  const auto [x, report] = GivenFit<double>(a, {}).solve(b);
  CHECK(report.rank == n - 1);
  CHECK(norm_of(x, Norm::max) < 1e5);
  CHECK(norm_of(applied(Op::adjoint, a) * combined(1, b, -1, a * x), Norm::max) < 1e-10);
}

TEGULA_SCALAR_TEST("random fits of any shape, form, rank and method give the exact answer") {
  using T = TestType;
  shared_runtime();
  for (const unsigned seed : seeds(24)) {
    std::mt19937 random(seed);
    const auto below = [&](Index end) { return static_cast<Index>(random() % end); };
    const Index m = 1 + below(below(2) == 0 ? 20 : 150);
    const Index n = 1 + below(m > 40 ? 14 : 30);
    const Index rank = below(3) == 0 ? below(std::min(m, n) / 2 + 1) : std::min(m, n);
    const Dense a = rank < std::min(m, n) ? with_rank(m, n, rank, complex_type<T>, seed)
                                          : rounded_to<T>(with_condition(m, n, 30, complex_type<T>, seed));
    const Dense b = random_matrix(m, below(6) == 0 ? 35 : 1 + below(3), complex_type<T>, seed + 1);
    const auto form = static_cast<typename GivenFit<T>::Form>(below(3));
    const auto method = static_cast<LstsqMethod>(below(form == GivenFit<T>::sparse ? 5 : 4));
    const Index tile = below(2) * (3 + below(8));
    CAPTURE(seed, m, n, rank, b.columns(), form, method, tile);
    const auto [x, report] = GivenFit<T>(a, form).solve(b, {.method = method, .tile = tile});
    const double error = relative_error(x, exact_fit(a, b));
    CHECK(report.rank == rank);
    CHECK(error <= (rank < std::min(m, n) ? 20 * report.condition : 4) * epsilon<T>);
    CHECK(error <= std::pow(10, -report.digits));
  }
}

TEGULA_SCALAR_TEST("a fit does not depend on the scale of A's columns or of b") {
  using T = TestType;
  shared_runtime();
  const int far = DoubleScalar<T> ? 900 : 100;
  const auto form = GENERATE(GivenFit<T>::by_columns, GivenFit<T>::by_rows, GivenFit<T>::sparse);
  const LstsqOptions options{.method = form == GivenFit<T>::sparse ? LstsqMethod::augmented
                                                                   : LstsqMethod::automatic};
  const Index m = GENERATE(5, 40);
  const Dense a = random_matrix(m, 4, complex_type<T>, 1);
  const auto power = [](int exponent) { return std::ldexp(1.0, exponent); };
  const auto ones = [](Index count) { return std::vector<double>(count, 1); };
  for (const int sign : {-1, 1}) {
    CAPTURE(form, m, sign);
    const std::vector<double> units{power(sign * far), power(sign * far / 2), 1, power(sign * far)};
    const Dense b = random_matrix(m, 2, complex_type<T>, 2);
    const auto [x, report] = GivenFit<T>(weighted(ones(m), a, units), form)
                                 .solve(weighted(ones(m), b, {power(sign * far), 1}), options);
    CHECK((report.rank == 4 && report.is_scaled));
    CHECK(relative_error(weighted(units, x, {power(-sign * far), 1}), exact_fit(a, b)) <= 4 * epsilon<T>);

    const Dense wide = applied(Op::adjoint, a);
    const Dense d = random_matrix(4, 1, complex_type<T>, 3);
    const Dense y =
        GivenFit<T>(weighted(units, wide, ones(m)), form).solve(weighted(units, d, {1}), options).first;
    CHECK(relative_error(y, exact_fit(wide, d)) <= 4 * epsilon<T>);
  }
}

}  // namespace tegula::test
