#include "core/base/scalar.hpp"
#include "tegula/tegula.h"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/structured.hpp"

namespace tegula::test {
namespace {

std::shared_ptr<tegula_runtime> runtime_for_c() {
  stop_shared_runtime();
  tegula_runtime* runtime = nullptr;
  REQUIRE(tegula_start(*test_options().cpus, *test_options().gpus, TEGULA_AUTOMATIC, &runtime) ==
          TEGULA_SUCCESS);
  return {runtime, tegula_stop};
}

template <class T>
void check_c_factor(tegula_factor* factor, const Dense& a) {
  const Index n = a.rows();
  const Dense inverse = inverse_of(a);
  std::vector<T> expected(n);
  for (Index i = 0; i < n; ++i) expected[i] = rounded<T>(inverse(i, i));
  std::vector<T> diagonal(n);
  CHECK(tegula_inverse_diagonal(factor, diagonal.data()) == TEGULA_SUCCESS);
  CHECK(distance(diagonal, expected) <= error_bound<T>);

  const Dense b = random_matrix(n, 2, complex_type<T>, 3);
  std::vector<T> x = array_of<T>(b, n + 1);
  CHECK(tegula_solve(factor, 2, x.data(), n + 1) == TEGULA_SUCCESS);
  CHECK(backward_error_of(a, dense_of(x, n, 2, n + 1), b) <= error_bound<T>);

  double logarithm = 0;
  T sign{};
  CHECK(tegula_log_determinant(factor, &logarithm, &sign) == TEGULA_SUCCESS);
  CHECK(std::abs(logarithm / log_determinant_of(a) - 1) <= error_bound<T>);
  CHECK(std::abs(sign - T{1}) <= error_bound<T>);
  tegula_free(factor);
}

template <class T>
void check_c_forms(tegula_runtime* runtime) {
  constexpr Index n = 37;
  const int type = detail::pick<T>(TEGULA_FLOAT, TEGULA_DOUBLE, TEGULA_COMPLEX_FLOAT, TEGULA_COMPLEX_DOUBLE);
  const Dense a = shaped(n, band_shape(4), complex_type<T>, 1);
  const Dense scattered = shuffled(a, 2);
  for (const auto& [code, structure] : {std::pair{TEGULA_GENERAL, Structure::general},
                                        {TEGULA_HERMITIAN_LOWER, Structure::hermitian_lower},
                                        {TEGULA_HERMITIAN_UPPER, Structure::hermitian_upper}}) {
    tegula_factor* factor = nullptr;
    REQUIRE(tegula_factor_dense(runtime, type, code, n, array_of<T>(a, n + 2, structure).data(), n + 2,
                                &factor) == 0);
    check_c_factor<T>(factor, a);

    std::vector<T> band =
        band_of<T>(a, 4, 10, code == TEGULA_GENERAL ? Structure::hermitian_upper : structure, {});
    for (Index j = 0; code == TEGULA_GENERAL && j < n; ++j) {
      for (Index i = j; i < std::min(n, j + 5); ++i) band[4 + i - j + j * 10] = rounded<T>(a(i, j));
    }
    REQUIRE(tegula_factor_band(runtime, type, code, n, 4, band.data(), 10, &factor) == 0);
    band = {};
    check_c_factor<T>(factor, a);

    const Coordinates places(scattered, structure);
    const std::vector<std::int32_t> rows(places.rows.begin(), places.rows.end());
    std::vector<std::int32_t> pointers;
    for (Index j = 0; j <= n; ++j)
      pointers.push_back(std::ranges::lower_bound(places.columns, j) - places.columns.begin());
    REQUIRE(tegula_factor_sparse(runtime, type, code, TEGULA_COMPRESSED_COLUMNS, n, std::ssize(rows),
                                 rows.data(), pointers.data(), 0, places.values_in<T>(scattered).data(),
                                 &factor) == 0);
    check_c_factor<T>(factor, scattered);
  }
}

}  // namespace

TEST_CASE("the C interface solves each form in each type") {
  const auto runtime = runtime_for_c();
  check_c_forms<float>(runtime.get());
  check_c_forms<double>(runtime.get());
  check_c_forms<ComplexFloat>(runtime.get());
  check_c_forms<ComplexDouble>(runtime.get());
}

TEST_CASE("the C interface gives a status and a message for each failure") {
  const auto runtime = runtime_for_c();
  const auto check = [](int status, int expected, const char* cause) {
    CHECK(status == expected);
    CHECK_CONTAINS(tegula_message(), cause);
  };
  const std::array ones{1.0, 1.0, 1.0, 1.0};
  tegula_factor* factor = nullptr;
  const auto dense = [&](int type, int structure, Index n, Index ld) {
    return tegula_factor_dense(runtime.get(), type, structure, n, ones.data(), ld, &factor);
  };
  check(dense(TEGULA_DOUBLE, TEGULA_HERMITIAN_LOWER, 2, 2), TEGULA_NUMERICAL_FAILURE, "pivot of row 2");
  check(dense(TEGULA_DOUBLE, TEGULA_GENERAL, 2, 2), TEGULA_NUMERICAL_FAILURE, "singular");
  check(dense(TEGULA_GENERAL, TEGULA_DOUBLE, 2, 2), TEGULA_INVALID_INPUT, "constants for a structure");
  check(dense(0, TEGULA_GENERAL, 2, 2), TEGULA_INVALID_INPUT, "constants for a type");
  check(dense(TEGULA_DOUBLE, TEGULA_GENERAL, 2, 1), TEGULA_INVALID_INPUT, "leading dimension");
  check(dense(TEGULA_DOUBLE, TEGULA_GENERAL, 1 << 27, 1 << 27), TEGULA_OUT_OF_RESOURCES, "does not fit");
  const std::array<std::int32_t, 1> beyond{2};
  const auto sparse = [&](const std::int32_t* rows, Index entries) {
    return tegula_factor_sparse(runtime.get(), TEGULA_DOUBLE, TEGULA_GENERAL, TEGULA_COORDINATE, 2, entries,
                                rows, beyond.data(), 0, ones.data(), &factor);
  };
  CHECK(sparse(beyond.data(), 1) == TEGULA_INVALID_INPUT);
  check(sparse(nullptr, 1), TEGULA_INVALID_INPUT, "null pointer");
  check(sparse(beyond.data(), -1), TEGULA_INVALID_INPUT, "-1 entries");
  CHECK(factor == nullptr);
  check(tegula_solve(factor, 1, nullptr, 1), TEGULA_INVALID_INPUT, "the factor is a null pointer");
  tegula_runtime* second = runtime.get();
  check(tegula_start(1, 0, TEGULA_LOCAL, &second), TEGULA_INVALID_INPUT, "already running");
  CHECK(second == nullptr);
}

TEST_CASE("in C, a factor and a solve give the right answer or fail") {
  const auto runtime = runtime_for_c();
  const auto solve = [&](int structure, const std::vector<double>& a, std::vector<double>& b) {
    tegula_factor* factor = nullptr;
    const Index n = std::ssize(b);
    int status = tegula_factor_dense(runtime.get(), TEGULA_DOUBLE, structure, n, a.data(), n, &factor);
    if (status == TEGULA_SUCCESS) status = tegula_solve(factor, 1, b.data(), n);
    tegula_free(factor);
    return status;
  };
  const auto status_of = [&](int structure, const std::vector<double>& a, std::vector<double> b) {
    return solve(structure, a, b);
  };
  CHECK(status_of(TEGULA_HERMITIAN_LOWER, {2, 2, 2, 2}, {1, 0}) == TEGULA_NUMERICAL_FAILURE);
  CHECK(status_of(TEGULA_GENERAL, {.1, .4, .7, .2, .5, .8, .3, .6, .9}, {1, 0, 0}) ==
        TEGULA_NUMERICAL_FAILURE);
  CHECK(status_of(TEGULA_GENERAL, {1e-300, 0, 0, 1}, {1e300, 6}) == TEGULA_NUMERICAL_FAILURE);
  CHECK(status_of(TEGULA_GENERAL, {4, 1, 3, 5}, {NAN, 6}) == TEGULA_INVALID_INPUT);
  CHECK(status_of(TEGULA_GENERAL, {4, 0, NAN, 5}, {7, 6}) == TEGULA_INVALID_INPUT);
  CHECK(status_of(TEGULA_GENERAL, {4, 1, 3, INFINITY}, {7, 6}) == TEGULA_INVALID_INPUT);

  const auto check_ones = [&](const std::vector<double>& a, std::vector<double> b) {
    REQUIRE(solve(TEGULA_GENERAL, a, b) == TEGULA_SUCCESS);
    CHECK(distance(b, std::vector(b.size(), 1.0)) < 1e-12);
  };
  check_ones({2, 1, 2e20, 1}, {2e20, 2});
  check_ones({4e-310, 1e-310, 3e-310, 5e-310}, {7e-310, 6e-310});

  // Partial pivoting doubles the last column of Wilkinson's matrix in each step.
  constexpr Index n = 60;
  std::vector<double> wilkinson(n * n);
  std::vector<double> sums(n);
  for (Index k = 0; k < n * n; ++k)
    sums[k % n] += wilkinson[k] = k % n == k / n || k / n == n - 1 ? 1 : k % n > k / n ? -1 : 0;
  if (status_of(TEGULA_GENERAL, wilkinson, sums) != TEGULA_NUMERICAL_FAILURE) check_ones(wilkinson, sums);
}

TEST_CASE("C has the checked solver, with its options and its report") {
  const auto runtime = runtime_for_c();
  std::array values{4.0, 3.0, 1.0, 5.0};
  const std::array b{7.0, 6.0};
  std::vector<double> x(2);
  const std::vector ones{1.0, 1.0};
  tegula_matrix a{};
  a.type = TEGULA_DOUBLE;
  a.format = TEGULA_BY_ROWS;
  a.n = 2;
  a.values = values.data();
  tegula_report report{};
  REQUIRE(tegula_solve_system(&a, 1, b.data(), 2, x.data(), 2, nullptr, &report) == TEGULA_SUCCESS);
  CHECK(distance(x, ones) < 1e-15);
  CHECK((report.method == TEGULA_LU && report.digits >= 14 && report.sign[0] == 1));
  CHECK(std::abs(report.log_determinant - std::log(17)) < 1e-14);

  tegula_options options{};
  options.method = TEGULA_CHOLESKY;
  CHECK(tegula_solve_system(&a, 1, b.data(), 2, x.data(), 2, &options, nullptr) == TEGULA_INVALID_INPUT);
  CHECK_CONTAINS(tegula_message(), "not symmetric");
  options.method = TEGULA_MIXED;
  CHECK(tegula_solve_system(&a, 1, b.data(), 2, x.data(), 2, &options, nullptr) == TEGULA_INVALID_INPUT);
  options.method = TEGULA_GMRES;
  REQUIRE(tegula_solve_system(&a, 1, b.data(), 2, x.data(), 2, &options, &report) == TEGULA_SUCCESS);
  CHECK((report.iterations == 2 && std::isnan(report.log_determinant)));

  const std::array<std::int64_t, 4> rows{0, 0, 1, 1};
  const std::array<std::int64_t, 4> columns{0, 1, 0, 1};
  a.format = TEGULA_COORDINATE;
  a.entries = 4;
  a.row_indices = rows.data();
  a.column_indices = columns.data();
  a.wide_indices = 1;
  tegula_factor* factor = nullptr;
  REQUIRE(tegula_factor_matrix(&a, nullptr, &factor) == TEGULA_SUCCESS);
  values = {2, 1, 5, 5};
  CHECK(tegula_refactor(factor, values.data()) == TEGULA_SUCCESS);
  x = {0, 0};
  CHECK(tegula_solve_checked(factor, TEGULA_TRANSPOSE, 1, b.data(), 2, x.data(), 2, nullptr) ==
        TEGULA_SUCCESS);
  CHECK(distance(x, ones) < 1e-14);
  tegula_free(factor);
}

TEST_CASE("C chooses the arithmetic, and is told which was taken") {
  const std::shared_ptr<tegula_runtime> runtime = runtime_for_c();
  const std::vector<double> array{4, 2, 2, 10};
  tegula_matrix a{};
  std::tie(a.type, a.structure, a.format, a.n, a.values, a.ld) =
      std::tuple{TEGULA_DOUBLE, TEGULA_GENERAL, TEGULA_BY_COLUMNS, 2, array.data(), 2};
  tegula_options options{};
  options.tile = 1;
  options.arithmetic = GENERATE(0, int{TEGULA_NATIVE}, int{TEGULA_INTEGER});
  tegula_report report{};
  std::vector<double> x{8, 22};
  REQUIRE(tegula_solve_system(&a, 1, x.data(), 2, x.data(), 2, &options, &report) == TEGULA_SUCCESS);
  CHECK(distance(x, std::vector<double>{1, 2}) <= 1e-15);
  CHECK(report.arithmetic == std::max<int>(options.arithmetic, TEGULA_NATIVE));
  options.arithmetic = TEGULA_MIXED;
  CHECK(tegula_solve_system(&a, 1, x.data(), 2, x.data(), 2, &options, &report) == TEGULA_INVALID_INPUT);
}

TEST_CASE("C saves and loads a factor") {
  stop_shared_runtime();
  const Scratch scratch;
  const std::string path = scratch.path("a.factor");
  const std::array values{4.0F, 3.0F, 1.0F, 5.0F};
  tegula_matrix a{};
  a.type = TEGULA_FLOAT;
  a.n = 2;
  a.values = values.data();
  tegula_factor* factor = nullptr;
  REQUIRE(tegula_factor_matrix(&a, nullptr, &factor) == TEGULA_SUCCESS);
  CHECK(tegula_save(factor, nullptr) == TEGULA_INVALID_INPUT);
  CHECK(tegula_save(factor, path.c_str()) == TEGULA_SUCCESS);
  tegula_free(factor);
  std::int64_t n = 0;
  CHECK(tegula_load(path.c_str(), TEGULA_DOUBLE, nullptr, &n, &factor) == TEGULA_INVALID_INPUT);
  CHECK(factor == nullptr);
  REQUIRE(tegula_load(path.c_str(), TEGULA_FLOAT, nullptr, &n, &factor) == TEGULA_SUCCESS);
  std::array b{6.0F, 13.0F};
  CHECK(tegula_solve(factor, 1, b.data(), n) == TEGULA_SUCCESS);
  CHECK(std::abs(b[0] - 1) + std::abs(b[1] - 2) < 1e-6);
  tegula_free(factor);
}

TEST_CASE("C gives the inertia") {
  shared_runtime();
  const std::array values{0.0, 2.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 1.0};
  tegula_matrix a{};
  a.type = TEGULA_DOUBLE;
  a.n = 3;
  a.values = values.data();
  tegula_factor* factor = nullptr;
  REQUIRE(tegula_factor_matrix(&a, nullptr, &factor) == TEGULA_SUCCESS);
  std::array<std::int64_t, 3> counts{};
  CHECK(tegula_inertia(factor, nullptr) == TEGULA_INVALID_INPUT);
  CHECK(tegula_inertia(factor, counts.data()) == TEGULA_SUCCESS);
  CHECK(counts == std::array<std::int64_t, 3>{2, 1, 0});
  tegula_free(factor);
}

TEST_CASE("C has least squares and QR") {
  const auto runtime = runtime_for_c();
  // The line through (0, 1), (1, 2), (2, 2) and (3, 4) is 0.9 + 0.9 t.
  const std::array<double, 8> rows{1, 0, 1, 1, 1, 2, 1, 3};
  std::array<double, 4> y{1, 2, 2, 4};
  tegula_matrix a{};
  a.type = TEGULA_DOUBLE;
  a.format = TEGULA_BY_ROWS;
  a.n = 4;
  a.values = rows.data();
  std::array<double, 2> x{};
  std::array<double, 2> errors{};
  tegula_lstsq_report report{};
  REQUIRE(tegula_lstsq(&a, 2, 1, y.data(), 4, x.data(), 2, nullptr, &report, errors.data()) ==
          TEGULA_SUCCESS);
  CHECK(std::abs(x[0] - 0.9) + std::abs(x[1] - 0.9) + std::abs(errors[1] - std::sqrt(0.07)) < 1e-13);
  CHECK((report.rank == 2 && report.method == TEGULA_NORMAL_EQUATIONS));
  CHECK(std::abs(report.residual_norm - std::sqrt(0.7)) < 1e-15);
  CHECK(tegula_lstsq(&a, 2, 1, y.data(), 3, nullptr, 2, nullptr, nullptr, nullptr) == TEGULA_INVALID_INPUT);

  tegula_qr* factor = nullptr;
  REQUIRE(tegula_qr_factor(&a, 2, nullptr, &factor) == TEGULA_SUCCESS);
  std::array<double, 4> r{};
  std::array<double, 8> q{};
  CHECK(tegula_qr_r(factor, r.data(), 2) + tegula_qr_thin_q(factor, q.data(), 4) == TEGULA_SUCCESS);
  CHECK(std::abs(q[3] * r[2] + q[7] * r[3] - 3) < 1e-14);
  x = {};
  CHECK(tegula_qr_solve(factor, 1, y.data(), 4, x.data(), 2, &report) == TEGULA_SUCCESS);
  CHECK((std::abs(x[1] - 0.9) < 1e-15 && report.method == TEGULA_HOUSEHOLDER));
  CHECK(tegula_qr_multiply(factor, TEGULA_ADJOINT, 1, y.data(), 4) == TEGULA_SUCCESS);
  CHECK(std::abs(y[2] * y[2] + y[3] * y[3] - 0.7) < 1e-14);
  tegula_qr_free(factor);
}

}  // namespace tegula::test
