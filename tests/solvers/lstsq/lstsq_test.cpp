// The rank, the report and the refusals of least squares.

#include <atomic>

#include "tests/support/catch.hpp"
#include "tests/support/fits.hpp"
#include "tests/support/general.hpp"
#include "tests/support/hardware.hpp"

namespace tegula::test {

TEMPLATE_TEST_CASE("a few null vectors are found among many columns", "", double, ComplexFloat) {
  using T = TestType;
  shared_runtime();
  constexpr Index n = 300;
  const Index repeated = GENERATE(1, 20, 150);
  Dense a = random_matrix(700, n, complex_type<T>, 1);
  Dense right = random_matrix(n, 1, complex_type<T>, 2);
  // Equal columns share alike.
  for (Index j = 0; j < repeated; ++j) {
    for (Index i = 0; i < a.rows(); ++i) a(i, n - 1 - j) = a(i, j);
    right(n - 1 - j, 0) = right(j, 0);
  }
  const auto [x, report] = GivenFit<T>(a, {}).solve(a * right);
  CHECK((report.rank == n - repeated && report.method == LstsqMethod::householder && report.condition < 10));
  CHECK(relative_error(x, right) <= 30 * epsilon<T>);
}

TEST_CASE("a tall fit loses a column that is redundant, and keeps one that is nearly so") {
  shared_runtime();
  constexpr Index m = 300'000;
  const double difference = GENERATE(0.0, 1e-12);
  // A constant, an indicator for each of three groups, and what tells the last from being redundant.
  const auto fill = [=](const BlockArray<double>& block) {
    for (Index k = 0; k < block.rows * block.columns; ++k) {
      const Index i = block.row + k % block.rows;
      const Index j = block.column + k / block.rows;
      block.data[k % block.rows + k / block.rows * block.ld] =
          (j == 0 || j == 1 + i % 3 ? 0.1 : 0) + (j == 3 && i % 2 == 0 ? difference : 0);
    }
  };
  std::vector<double> b(m);
  for (Index i = 0; i < m; ++i) b[i] = 0.1 * static_cast<double>(4 + 4 * (i % 3));
  std::vector<double> x;
  const LstsqReport report = lstsq(tegula::Matrix<double>::generated(m, 4, fill), b, x);
  CHECK(report.rank == (difference == 0 ? 3 : 4));
  CHECK(std::abs(report.threshold / (64 * epsilon<double> * 0.1 * std::sqrt(m * 4.0 / 3)) - 1) < 0.1);
  const std::vector<double> right =
      difference == 0 ? std::vector{6.0, -2.0, 2.0, 6.0} : std::vector{12.0, -8.0, -4.0, 0.0};
  CHECK(relative_error(dense_of(x, 4, 1, 4), dense_of(right, 4, 1, 4)) < 1e-13);
}

TEMPLATE_TEST_CASE("the rounding of long sums does not pass for a singular value", "", float, double) {
  using T = TestType;
  shared_runtime();
  // A constant, a column of zeros, and an indicator for each group.
  const auto [m, groups] = GENERATE(std::pair<Index, Index>{600'000, 2}, std::pair<Index, Index>{80'000, 40});
  const T entry = GENERATE(T{1}, T{0.7F});
  const auto method = GENERATE(LstsqMethod::automatic, LstsqMethod::householder);
  const Index has_zeros = entry == 1 ? 1 : 0;
  const Index n = 1 + has_zeros + groups;
  CAPTURE(m, entry, method);
  std::vector<T> a(m * n);
  for (Index i = 0; i < m; ++i) a[i] = a[i + m * (1 + has_zeros + i % groups)] = entry;
  std::vector<T> x;
  const LstsqReport report =
      lstsq(tegula::Matrix<T>::rectangular(a.data(), m, n), std::vector<T>(m, entry), x, {method});
  CHECK(report.rank == groups);
  const auto count = static_cast<double>(groups);
  CHECK(std::abs(x[0] - count / (count + 1)) + std::abs(x.back() - 1 / (count + 1)) < 1000 * epsilon<T>);
}

TEST_CASE("a user's threshold is for the singular values of A as it is") {
  shared_runtime();
  const Index n = GENERATE(6, 100);
  const auto form = GENERATE(GivenFit<double>::by_rows, GivenFit<double>::sparse);
  Dense a(3 * n, n);
  Dense b(3 * n, 1);
  for (Index j = 0; j < n; ++j) {
    a(2 * j, j) = j < 3 ? std::pow(10, -3 - 2 * j) : 1;
    b(2 * j, 0) = 1;
  }
  const auto [x, report] = GivenFit<double>(a, form).solve(b, {.threshold = 1e-4});
  CHECK((report.rank == n - 2 && !report.is_scaled));
  CHECK((std::abs(report.threshold / 1e-4 - 1) < 0.01 && std::abs(report.condition / 1e3 - 1) < 0.01));
  CHECK(std::abs(x(0, 0) - 1e3L) + std::abs(x(1, 0)) + std::abs(x(2, 0)) < 1e-9);
  CHECK(std::abs(report.residual_norms[0] - std::sqrt(2)) < 1e-12);
  CHECK(GivenFit<double>(a, form).solve(b).second.rank == n);
}

TEST_CASE("a dependence among some columns leaves those in other units alone") {
  shared_runtime();
  Dense a = random_matrix(50, 6, false, 1);
  for (Index i = 0; i < a.rows(); ++i) {
    a(i, 1) = 0;
    a(i, 2) *= 0x1p-50L;
    a(i, 4) = 2.0L * a(i, 0) - a(i, 3) / 1024.0L;
  }
  for (const Op op : {Op::none, Op::adjoint}) {
    const Dense given = applied(op, a);
    const Dense b = random_matrix(given.rows(), 2, false, 2);
    const auto [x, report] = GivenFit<double>(given, {}).solve(b);
    const Dense right = exact_fit(given, b);
    CHECK((report.rank == 4 && report.is_scaled));
    CHECK(relative_error(x, right) < 1e-12);
    if (op == Op::none) CHECK(std::abs(x(4, 0) / right(4, 0) - 1.0L) < 1e-10);
  }
}

TEMPLATE_TEST_CASE("standard errors are the residual's deviation times the norms of the pseudoinverse's rows",
                   "", double, ComplexDouble) {
  using T = TestType;
  shared_runtime();
  constexpr Index m = 40;
  constexpr Index n = 7;
  const double condition = GENERATE(10.0, 1e5, 1e8, 0.0);
  const Dense a =
      weighted(std::vector<double>(m, 1),
               condition == 0 ? with_rank(m, n, 5, complex_type<T>, 1)
                              : rounded_to<T>(with_condition(m, n, condition, complex_type<T>, 1)),
               {1, 0x1p20, 1, 1, 1, 1, 0.25});
  const Dense b = random_matrix(m, 2, complex_type<T>, 2);
  Dense identity(m, m);
  for (Index i = 0; i < m; ++i) identity(i, i) = 1;
  const Dense pseudoinverse = exact_fit(a, identity);
  const Dense squares = pseudoinverse * applied(Op::adjoint, pseudoinverse);
  for (const LstsqMethod method : {LstsqMethod::automatic, LstsqMethod::augmented}) {
    const LstsqReport report =
        GivenFit<T>(a, GivenFit<T>::sparse).solve(b, {.method = method, .standard_errors = true}).second;
    CAPTURE(condition, report.method_name);
    REQUIRE(report.standard_errors.size() == 2 * n);
    for (Index k = 0; k < 2 * n; ++k) {
      const double deviation = report.residual_norms[k / n] / std::sqrt(m - (condition == 0 ? 5 : n));
      CHECK(std::abs(report.standard_errors[k] / (deviation * std::sqrt(squares(k % n, k % n).real())) - 1) <
            1e-5);
    }
  }
}

TEMPLATE_TEST_CASE("a sparse fit takes the augmented system unless it is rank-deficient", "", float,
                   ComplexDouble) {
  using T = TestType;
  shared_runtime();
  // Differences along a chain and across it leave a constant free, unless the first value is measured too.
  constexpr Index n = 30;
  const double anchor = GENERATE(1.0, 1e-7, 0.0);
  if (anchor == 1e-7 && !DoubleScalar<T>) return;
  Dense a(2 * n, n);
  for (Index i = 1; i < 2 * n; ++i) {
    a(i, i % n) = complex_type<T> ? Exact(1, 1) : 1;
    a(i, (i < n ? i - 1 : i + 7) % n) = -a(i, i % n);
  }
  a(0, 0) = static_cast<float>(anchor);
  for (const Op op : {Op::none, Op::adjoint}) {
    const Dense given = applied(op, a);
    const Dense b = random_matrix(given.rows(), 2, complex_type<T>, 1);
    const auto [x, report] =
        GivenFit<T>(given, GivenFit<T>::sparse)
            .solve(b, {.method = anchor == 1 ? LstsqMethod::automatic : LstsqMethod::augmented});
    CAPTURE(anchor, op, report.reason);
    CHECK(report.method == (anchor > 0 ? LstsqMethod::augmented : LstsqMethod::householder));
    CHECK(report.rank == (anchor > 0 ? n : n - 1));
    CHECK(relative_error(x, exact_fit(given, b)) <= (anchor > 0 ? 4 : 100) * epsilon<T>);
  }
}

TEST_CASE("a sparse design with a constant and all its dummy variables needs no memory for a band",
          "[long]") {
  stop_shared_runtime();
  RuntimeOptions options = test_options();
  options.host_memory = 400 << 20U;
  const Runtime runtime(options);
  constexpr Index m = 20'000;
  constexpr Index levels = 10;
  Dense a(m, 1 + levels);
  Dense b(m, 1);
  for (Index i = 0; i < m; ++i) {
    a(i, 0) = a(i, 1 + i % levels) = 1;
    b(i, 0) = static_cast<double>(i % levels);
  }
  // The constant is the sum of the levels' means over their number plus 1.
  Dense right(1 + levels, 1);
  right(0, 0) = 45.0L / 11;
  for (Index k = 0; k < levels; ++k) right(1 + k, 0) = b(k, 0) - right(0, 0);
  const auto method = GENERATE(LstsqMethod::automatic, LstsqMethod::augmented);
  const auto [x, report] =
      GivenFit<double>(a, GivenFit<double>::sparse).solve(b, {.method = method, .standard_errors = true});
  CHECK((report.method == LstsqMethod::householder && report.rank == levels));
  CHECK(relative_error(x, right) <= 1e-12);
  CHECK_THAT(report.warnings.at(0), Catch::StartsWith("A has rank 10 of 11"));
}

TEST_CASE("a line through calendar years keeps its slope in single precision") {
  shared_runtime();
  Dense a(1000, 2);
  Dense b(1000, 1);
  for (Index i = 0; i < a.rows(); ++i) {
    a(i, 0) = 1;
    a(i, 1) = static_cast<double>(2000 + i % 25);
    b(i, 0) = a(i, 1) / 2.0L - 997.0L;
  }
  const auto [x, report] = GivenFit<float>(a, GivenFit<float>::by_columns).solve(b);
  CHECK(report.rank == 2);
  CHECK((std::abs(x(0, 0) + 997.0L) < 1e-3 && std::abs(x(1, 0) - 0.5L) < 1e-6));
}

TEST_CASE("a rank-deficient sparse matrix that is too large for a dense method fails by name") {
  shared_runtime();
  const std::vector<Index> places{0, 1};
  const std::vector<double> values{1, 1};
  std::vector<double> x;
  CHECK_FAILS(OutOfResources,
              lstsq(tegula::Matrix<double>::sparse(
                        {SparseFormat::coordinate, 600'000, 500'000, places, places}, values.data()),
                    std::vector<double>(600'000), x),
              "the sparse matrix is rank-deficient");
}

TEST_CASE("an empty or zero matrix gives zeros, and so does a b of zeros") {
  shared_runtime();
  using Size = std::pair<Index, Index>;
  const auto [m, n] = GENERATE(Size{0, 0}, Size{3, 0}, Size{0, 3}, Size{9, 2}, Size{2, 9}, Size{1, 1});
  const auto form = GENERATE(GivenFit<double>::by_columns, GivenFit<double>::sparse);
  const std::vector<double> b(m, 2);
  std::vector<double> x{7};
  const LstsqReport report = lstsq(GivenFit<double>(Dense(m, n), form).matrix, b, x);
  CHECK((x == std::vector<double>(n) && report.rank == 0 && report.warnings.empty()));
  CHECK(std::abs(report.residual_norms.at(0) - 2 * std::sqrt(m)) < 1e-14);
  const GivenFit<double> full(random_matrix(m, n, false, 1), form);
  CHECK(lstsq(full.matrix, std::vector<double>(m), x).digits == 15);
  CHECK(x == std::vector<double>(n));
  CHECK(lstsq(full.matrix, {b.data(), 0}, {x.data(), 0}).rank == std::min(m, n));
}

TEST_CASE("least squares refuses what it cannot take, and leaves x as it was") {
  shared_runtime();
  using Given = GivenFit<double>;
  const auto form = GENERATE(Given::by_columns, Given::by_rows, Given::sparse);
  const Index m = GENERATE(4, 7, 30);
  Dense a = random_matrix(m, 6, false, 1);
  std::vector<double> b(m, 1);
  std::vector<double> x{7};
  const Given good(a, form);
  a(3, 1) = GENERATE(NAN, INFINITY);
  CHECK_FAILS(InvalidInput, lstsq(Given(a, form).matrix, b, x, {.tile = 2}),
              "row 4, column 2 is not a finite number");
  CHECK_FAILS(InvalidInput, qr(Given(a, form).matrix), "row 4, column 2");
  CHECK_FAILS(InvalidInput, lstsq(good.matrix, std::vector<double>(m + 1), x), "which are not columns of");
  CHECK_FAILS(InvalidInput, lstsq(good.matrix, b, x, {.threshold = -1}), "from 0 to below 1");
  CHECK_FAILS(InvalidInput, solve(good.matrix, b, x), "is not square; lstsq");
  if (m == 4)
    CHECK_FAILS(InvalidInput, lstsq(good.matrix, b, x, {.standard_errors = true}), "more rows than columns");
  CHECK_FAILS(InvalidInput, lstsq(tegula::Matrix<double>::band(b.data(), m, 0, 0, 1), b, x),
              "needs a general matrix");
  const Given tiny(combined(1e-300, random_matrix(m, 6, false, 1), 0, Dense(m, 6)), form);
  CHECK_FAILS(NumericalFailure, lstsq(tiny.matrix, std::vector<double>(m, 1e300), x),
              "overflows or underflows");
  b[2] = NAN;
  CHECK_FAILS(InvalidInput, lstsq(good.matrix, b, x), "the right-hand side: the entry in row 3, column 1");
  CHECK(x == std::vector{7.0});
}

TEST_CASE("ranks that each pass rows of their own are refused") {
  if (shared_runtime().ranks() == 1) return;
  const GivenFit<double> own(random_matrix(50, 3, false, shared_runtime().rank()), {});
  CHECK_FAILS(InvalidInput, static_cast<void>(own.solve(random_matrix(50, 1, false, 9))), "ranks");
}

TEST_CASE("a tall matrix that exceeds the memory streams, and ranks exchange only triangles") {
  stop_shared_runtime();
  RuntimeOptions options = test_options();
  options.gpu_memory = 24 << 20U;
  // Each GPU's workers have blocks on their way through the host.
  options.host_memory = (options.gpus > 1 ? 40 : 24) << 20U;
  Runtime runtime(options);
  constexpr Index n = 40;
  const Index m = Index{100'000} * runtime.ranks();
  const auto method =
      GENERATE(LstsqMethod::normal_equations, LstsqMethod::cholesky_qr, LstsqMethod::householder);
  const auto entry = [](Index i, Index j) {
    return static_cast<double>((i * (2 * j + 3) + i / (j + 1)) % 101 - 50);
  };
  std::atomic<Index> filled = 0;
  const auto fill = [&](const BlockArray<double>& block) {
    filled += block.rows * block.columns;
    for (Index j = 0; j < block.columns; ++j) {
      for (Index i = 0; i < block.rows; ++i)
        block.data[i + j * block.ld] = entry(block.row + i, block.column + j);
    }
  };
  std::vector<double> b(m);
  for (Index i = 0; i < m; ++i) b[i] = entry(i, 3) - 2 * entry(i, 17);
  std::vector<double> x;
  const LstsqReport report = lstsq(tegula::Matrix<double>::generated(m, n, fill), b, x, {.method = method});
  Dense right(n, 1);
  right(3, 0) = 1;
  right(17, 0) = -2;
  CHECK(report.method == method);
  CHECK(relative_error(dense_of(x, n, 1, n), right) <= epsilon<double>);
  const double passes = static_cast<double>(filled) / (100'000 * n);
  CHECK((passes > 1.9 && passes < 4.2));
  CHECK(std::ranges::max(runtime.usage().sent_bytes) < 30 * n * n * Index{sizeof(double)});
}

}  // namespace tegula::test
