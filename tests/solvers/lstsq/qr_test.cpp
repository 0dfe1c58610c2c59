#include "tests/support/catch.hpp"
#include "tests/support/fits.hpp"
#include "tests/support/general.hpp"
#include "tests/support/hardware.hpp"

namespace tegula::test {

TEGULA_SCALAR_TEST("Q is unitary, Q R is A, and the factor solves again and again") {
  using T = TestType;
  shared_runtime();
  // The rows, the columns and the tile.
  using Sizes = std::array<Index, 3>;
  const auto [m, n, tile] = GENERATE(Sizes{1, 1, 0}, Sizes{70, 70, 0}, Sizes{11, 23, 4}, Sizes{25, 24, 7},
                                     Sizes{131, 10, 4}, Sizes{310, 35, 35});
  const auto form = static_cast<typename GivenFit<T>::Form>((m + (DoubleScalar<T> ? 1 : 0)) % 3);
  CAPTURE(m, n, tile, form);
  const Index k = std::min(m, n);
  const Dense a = random_matrix(m, n, complex_type<T>, 1);
  const GivenFit<T> given(a, form);
  Qr<T> factor = qr(given.matrix, {.tile = tile});
  std::vector<T> r_entries(k * n, T{7});
  std::vector<T> q_entries(m * k);
  factor.r({r_entries.data(), n});
  factor.thin_q({q_entries.data(), k, 0, MemoryOrder::by_rows});
  const Dense r = dense_of(r_entries, k, n, k);
  const Dense q = applied(Op::transpose, dense_of(q_entries, k, m, k));
  CHECK(distance(r, with_structure(Structure::upper_triangular, r)) == 0);
  CHECK(distance(q * r, a) <= 3 * error_bound<T>);

  const Dense c = random_matrix(m, 3, complex_type<T>, 2);
  const auto product = [&, rows = m](Op op, const Dense& of) {
    std::vector<T> entries = array_of<T>(of, rows);
    factor.multiply(op, {entries.data(), of.columns()}, {entries.data(), of.columns()});
    return dense_of(entries, rows, of.columns(), rows);
  };
  Dense first_rows(k, m);
  for (Index i = 0; i < k; ++i) first_rows(i, i) = 1;
  CHECK(distance(applied(Op::adjoint, q) * q, first_rows * applied(Op::transpose, first_rows)) <=
        error_bound<T>);
  for (const Op op : {Op::transpose, Op::adjoint})
    CHECK(distance(first_rows * product(op, c), applied(op, q) * c) <= error_bound<T>);
  CHECK(distance(product(Op::none, product(Op::adjoint, c)), c) <= error_bound<T>);

  for (unsigned seed = 3; seed < 5; ++seed) {
    const Dense right = random_matrix(n, seed - 2, complex_type<T>, seed);
    const Dense b = rounded_to<T>(a * right);
    std::vector<T> x(n * b.columns());
    const LstsqReport report = factor.solve({array_of<T>(b, m).data(), b.columns()}, {x.data(), b.columns()});
    CHECK(report.rank == k);
    CHECK(relative_error(dense_of(x, n, b.columns(), n), m < n ? exact_fit(a, b) : right) <=
          2 * report.condition * epsilon<T>);
  }
  CHECK_FAILS(InvalidInput, factor.r({r_entries.data(), factor.columns() + 1}), "R has");
}

TEMPLATE_TEST_CASE("Q stays unitary for a matrix of ones, at any scale", "", float, double) {
  using T = TestType;
  shared_runtime();
  constexpr Index m = 330;
  constexpr Index n = 40;
  const T entry = std::ldexp(T{0.1F}, GENERATE(0, 1, -1) * (DoubleScalar<T> ? 900 : 100));
  const std::vector<T> a(m * n, entry);
  Qr<T> factor = qr(tegula::Matrix<T>::rectangular(a.data(), m, n), {.tile = 40});
  std::vector<T> q(m * n);
  std::vector<T> r(n * n);
  factor.thin_q({q.data(), n});
  factor.r({r.data(), n});
  Dense identity(n, n);
  for (Index i = 0; i < n; ++i) identity(i, i) = 1;
  CHECK(distance(applied(Op::adjoint, dense_of(q, m, n, m)) * dense_of(q, m, n, m), identity) <=
        3 * error_bound<T>);
  CHECK(relative_error(dense_of(q, m, n, m) * dense_of(r, n, n, n), dense_of(a, m, n, m)) <=
        3 * error_bound<T>);
  std::vector<T> x(n);
  CHECK(factor.solve({a.data()}, {x.data()}).rank == 1);
  CHECK(std::abs(n * x[n / 2] - 1) <= 3 * error_bound<T>);
}

TEGULA_SCALAR_TEST("a kept factor never solves with a changed array") {
  using T = TestType;
  shared_runtime();
  const auto [m, n] = GENERATE(std::pair<Index, Index>{90, 12}, std::pair<Index, Index>{12, 90});
  const Dense a = random_matrix(m, n, complex_type<T>, 1);
  const Dense b = random_matrix(m, 1, complex_type<T>, 2);
  std::vector<T> entries = array_of<T>(a, m);
  const std::vector<T> sides = array_of<T>(b, m);
  std::vector<T> x(n);
  Qr<T> factor = qr(tegula::Matrix<T>::rectangular(entries.data(), m, n), {.tile = 8});
  // That leaves R as it is.
  for (Index j = 0; j < n; ++j) entries[5 + j * m] *= -1;
  try {
    // It may have a copy of its own.
    factor.solve({sides.data()}, {x.data()});
    CHECK(relative_error(dense_of(x, n, 1, n), exact_fit(a, b)) <= 10 * error_bound<T>);
  } catch (const InvalidInput& refusal) {
    CHECK_THAT(refusal.what(), Catch::Matchers::EndsWith("or factor a copy"));
  }
}

}  // namespace tegula::test
