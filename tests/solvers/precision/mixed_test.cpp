#include <random>

#include "solvers/precision/mixed_solver.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/structured.hpp"

namespace tegula::test {
namespace {

using detail::Updates;

Dense spread(Index n, double condition, bool complex) {
  return with_spectrum(
      n, [=](long double t) { return std::pow(condition, -t); }, complex, 1);
}

/// All but a twentieth of the eigenvalues are 1.
Dense clustered(Index n, double condition, bool complex) {
  return with_spectrum(
      n, [=](long double t) { return t > 0.95 ? 1 / condition : 1; }, complex, 2);
}

/// diag(weights) a, with weights that are powers of two.
Dense rows_scaled(Dense a, const std::function<int(Index)>& exponent) {
  for (Index j = 0; j < a.columns(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) a(i, j) *= std::ldexp(1.0L, exponent(i));
  }
  return a;
}

struct Answer {
  Refinement outcome;
  Dense x;
};

/// Solves, and checks the answer and what is said of it. Without `updates` they are the library's choice.
template <class T>
Answer solve_checked(TileMatrix<T> matrix, const Dense& a, const Dense& b, Index tile,
                     std::optional<Updates> updates) {
  detail::MixedSolver<T> solver(std::move(matrix), detail::Definite::yes, updates);
  TileMatrix<T> x = tiled<T>(shared_runtime(), b, {.tile = tile});
  Answer answer{solver.solve(x), dense_of(x)};
  const double error = backward_error_of(a, answer.x, b);
  CHECK(error <= 1e-14);
  CHECK(std::abs(answer.outcome.backward_error - error) <= 4 * epsilon<T>);
  CHECK((solver.fallback() != nullptr) == (answer.outcome.fallback != Fallback::none));
  if (answer.outcome.fallback == Fallback::none)
    CHECK(error <= detail::refinement_tolerance(a.rows()) + 2 * epsilon<T>);
  return answer;
}

template <class T>
Answer solve_dense(const Dense& a, const Dense& b, Index tile, std::optional<Updates> updates) {
  return solve_checked(tiled<T>(shared_runtime(), a, {Structure::hermitian_lower, tile}), a, b, tile,
                       updates);
}

template <class T>
void sweep_conditions(Index n, Index tile, std::optional<Updates> updates, int exponent_step,
                      int last_exponent) {
  const Dense b = random_matrix(n, 1, complex_type<T>, 3);
  for (int exponent = 1; exponent <= last_exponent; exponent += exponent == 13 ? 1 : exponent_step) {
    for (const auto make : {spread, clustered}) {
      CAPTURE(exponent, make == spread);
      const Refinement outcome =
          solve_dense<T>(make(n, std::pow(10.0, exponent), complex_type<T>), b, tile, updates).outcome;
      if (exponent <= 3)
        CHECK((outcome.fallback == Fallback::none && outcome.shift == 0 && outcome.iterations <= 14));
      if (exponent >= 13 && make == spread)
        CHECK((outcome.fallback != Fallback::none && outcome.iterations <= 12));
    }
  }
}

}  // namespace

TEMPLATE_TEST_CASE("mixed precision meets the bound at every condition, and gives up early where it must", "",
                   double, ComplexDouble) {
  sweep_conditions<TestType>(60, 24, GENERATE(Updates::native, Updates::half), 2, 14);
}

TEMPLATE_TEST_CASE("mixed precision at every condition, in tiles that stay on the GPU", "[.gpu]", double,
                   ComplexDouble) {
  // At 1e14 in the 2-norm, matrices of this order are singular to working precision.
  sweep_conditions<TestType>(900, 320, std::nullopt, 3, 13);
}

TEMPLATE_TEST_CASE("our kernels keep the backward error at condition 1e13", "[.gpu]", double, ComplexDouble) {
  using T = TestType;
  constexpr Index n = 1100;
  const Dense a = (GENERATE(false, true) ? spread : clustered)(n, 1e13, complex_type<T>);
  for (const Index tile : {Index{400}, n}) {
    const auto factor = cholesky(tiled<T>(shared_runtime(), a, {Structure::hermitian_lower, tile}));
    for (const Index columns : {1, 5}) {
      // A residual is small beside the large answer to a random b, however that was found.
      const Dense b =
          dense_of(array_of<T>(a * random_matrix(n, columns, complex_type<T>, 1), n), n, columns, n);
      TileMatrix<T> x = tiled<T>(shared_runtime(), b, {.tile = tile});
      factor.solve(x);
      CHECK(backward_error_of(a, dense_of(x), b) <= 1e-14);
    }
  }
}

TEMPLATE_TEST_CASE("tiles too large for one kernel are factored and solved with by halves", "[.gpu]", double,
                   ComplexFloat) {
  using T = TestType;
  constexpr Index n = 3300;
  const Dense a = spread(n, 10, complex_type<T>);
  const Dense b = random_matrix(n, 5, complex_type<T>, 1);
  const Layout layout{GENERATE(Structure::hermitian_lower, Structure::hermitian_upper), n};
  TileMatrix<T> x = tiled<T>(shared_runtime(), b, {.tile = n});
  cholesky(tiled<T>(shared_runtime(), a, layout)).solve(x);
  CHECK(backward_error_of(a, dense_of(x), b) <= error_bound<T>);
}

TEMPLATE_TEST_CASE("mixed precision serves random shapes, triangles, sources and right-hand sides", "",
                   double, ComplexDouble) {
  using T = TestType;
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](Index most) { return static_cast<Index>(random() % most) + 1; };
    const Index n = up_to(40);
    const Index tile = 3 + up_to(12);
    const Index width = up_to(6);
    const Layout layout{up_to(2) == 1 ? Structure::hermitian_lower : Structure::hermitian_upper, tile};
    CAPTURE(seed, n, tile);
    const std::array shapes{band_shape(n), band_shape(width), with_arrow(random_shape(9, seed), n - 2)};
    const Dense a = shaped(n, shapes.at(seed % 3), complex_type<T>, seed);
    const std::vector<T> array = array_of<T>(a, n, layout.structure, NAN);
    const std::vector<T> band = band_of<T>(a, width, width + 1, layout.structure, NAN);
    const Coordinates entries(a, layout.structure);
    Runtime& runtime = shared_runtime();
    TileMatrix<T> matrix =
        seed % 3 == 0 ? TileMatrix<T>::view(runtime, array.data(), n, n, n, layout)
        : seed % 3 == 1
            ? TileMatrix<T>::band(runtime, band.data(), n, width, width + 1, layout, Ordering::both_ends)
            : TileMatrix<T>::sparse(SparseAnalysis(runtime, entries.pattern(), layout, Ordering::amd),
                                    entries.values_in<T>(a));
    const Dense b = random_matrix(n, seed % 2 == 0 ? 1 : up_to(20), complex_type<T>, seed);
    const Updates updates = seed < 6 ? Updates::native : Updates::half;
    const Refinement outcome = solve_checked(std::move(matrix), a, b, tile, updates).outcome;
    CHECK(outcome.fallback == Fallback::none);
    CHECK(outcome.iterations <= (updates == Updates::native ? 4 : 8));
  }
}

TEST_CASE("mixed precision does not depend on how the rows, or the right-hand sides, are scaled") {
  constexpr Index n = 40;
  const Updates updates = GENERATE(Updates::native, Updates::half);
  const Dense a = spread(n, 100, false);
  const Dense b = random_matrix(n, 2, false, 1);
  const Answer plain = solve_dense<double>(a, b, 16, updates);
  // 2⁴⁰⁰ is 2.6e120.
  const std::vector<std::function<int(Index)>> exponents{
      [](Index /*i*/) { return 200; }, [](Index /*i*/) { return -200; },
      [](Index i) { return static_cast<int>(i % 5 - 2) * 100; }};
  for (const auto& exponent : exponents) {
    const auto of_sides = [](Index j) { return j == 0 ? 400 : -400; };
    const auto columns_scaled = [](const Dense& m, const auto& by) {
      return applied(Op::transpose, rows_scaled(applied(Op::transpose, m), by));
    };
    const Answer scaled =
        solve_dense<double>(rows_scaled(columns_scaled(a, exponent), exponent),
                            rows_scaled(columns_scaled(b, of_sides), exponent), 16, updates);
    CHECK(scaled.outcome.fallback == Fallback::none);
    CHECK(std::abs(scaled.outcome.iterations - plain.outcome.iterations) <= 1);
    const Dense x = rows_scaled(columns_scaled(scaled.x, [&](Index j) { return -of_sides(j); }), exponent);
    CHECK(distance(x, plain.x) < 1e-12 * norm_of(plain.x, Norm::max));
  }
}

TEST_CASE("a pivot that low precision loses is won back by a shift") {
  constexpr Index n = 60;
  const auto [updates, least] = GENERATE(std::pair{Updates::native, 1e-9L}, std::pair{Updates::half, 3e-6L});
  const Dense a = with_spectrum(
      n, [least = least](long double t) { return t > 0.9 ? least : 1; }, false, 1);
  const Refinement outcome = solve_dense<double>(a, random_matrix(n, 1, false, 2), 16, updates).outcome;
  CHECK(outcome.shift > 0);
  CHECK(outcome.fallback == Fallback::none);
}

TEST_CASE("the first columns of a covariance matrix are not rounded to FP16") {
  constexpr Index n = 200;
  std::mt19937 random(1);
  std::vector<double> points(n);
  for (double& point : points) point = static_cast<double>(random() % 10'000) / 10'000;
  Dense a(n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i)
      a(i, j) = std::exp(-std::abs(points[i] - points[j]) / 10) + (i == j ? 1e-4 : 0);
  }
  const Refinement outcome = solve_dense<double>(a, random_matrix(n, 1, false, 2), 50, Updates::half).outcome;
  CHECK((outcome.shift == 0 && outcome.fallback == Fallback::none && outcome.iterations <= 9));
}

TEST_CASE("a mixed factor serves many solves, with zero and empty ones, and keeps its matrix") {
  constexpr Index n = 30;
  const double condition = GENERATE(10.0, 1e13);
  const Dense a = spread(n, condition, false);
  auto factor = mixed_cholesky(tiled<double>(shared_runtime(), a, {.tile = 8}));
  for (const Index columns : {2, 0, 1}) {
    Dense b = random_matrix(n, columns, false, 1);
    for (Index i = 0; i < n && columns > 0; ++i) b(i, 0) = 0;
    auto x = tiled<double>(shared_runtime(), b, {.tile = 7});
    const Refinement outcome = factor.solve(x);
    CHECK((outcome.fallback == Fallback::none) == (condition == 10));
    if (columns == 2) CHECK(backward_error_of(a, dense_of(x), b) <= 1e-14);
    if (columns == 1) CHECK((norm_of(dense_of(x), Norm::max) == 0 && outcome.backward_error == 0));
  }
  CHECK(distance(dense_of(factor.matrix()), a) == 0);
  if (condition > 10)
    CHECK(std::abs(factor.fallback()->log_determinant().get() - log_determinant_of(a)) < 0.01);

  auto nothing = TileMatrix<double>::zeros(shared_runtime(), 0, 1);
  CHECK(mixed_cholesky(TileMatrix<double>::zeros(shared_runtime(), 0, 0)).solve(nothing).iterations == 0);
}

TEST_CASE("only double precision declares a matrix not positive definite, and b then stays") {
  constexpr Index n = 30;
  const Updates updates = GENERATE(Updates::native, Updates::half);
  const Dense b = random_matrix(n, 1, false, 1);
  for (const double bad : {1e-4, -1.0, 0.0, double{NAN}}) {
    Dense a = positive_definite(n, false, 1);
    a(20, 20) = bad;
    detail::MixedSolver<double> solver(tiled<double>(shared_runtime(), a, {.tile = 8}), detail::Definite::yes,
                                       updates);
    auto x = tiled<double>(shared_runtime(), b, {.tile = 8});
    CHECK_FAILS(NotPositiveDefinite, solver.solve(x), "row 21 ");
    CHECK(solver.fallback() != nullptr);
    CHECK(distance(dense_of(x), b) == 0);
  }
}

TEST_CASE("a shift does not hide a negative eigenvalue") {
  constexpr Index n = 40;
  const auto [updates, excess] = GENERATE(std::pair{Updates::native, 1e-6L}, std::pair{Updates::half, 0.1L});
  Dense a(n, n);
  for (Index i = 0; i < n; ++i) a(i, i) = 1;
  a(0, 1) = a(1, 0) = 1 + excess;
  detail::MixedSolver<double> solver(tiled<double>(shared_runtime(), a, {.tile = 8}), detail::Definite::yes,
                                     updates);
  auto x = tiled<double>(shared_runtime(), random_matrix(n, 1, false, 1), {.tile = 8});
  CHECK_FAILS(NotPositiveDefinite, solver.solve(x), "row 2 ");
}

TEST_CASE("an answer that overflows is an error, and costs no fallback") {
  auto factor = mixed_cholesky(
      TileMatrix<double>::generate(shared_runtime(), 1, 1, [](Index, Index) { return 1e-100; }));
  auto b = TileMatrix<double>::generate(shared_runtime(), 1, 1, [](Index, Index) { return 1e250; });
  CHECK_FAILS(NumericalFailure, factor.solve(b), "overflows");
  CHECK(factor.fallback() == nullptr);
}

TEST_CASE("a mixed solve names a wrong argument") {
  Runtime& runtime = shared_runtime();
  CHECK_FAILS(InvalidInput, mixed_cholesky(TileMatrix<double>::zeros(runtime, 3, 2)), "not square");
  auto factor = mixed_cholesky(tiled<double>(runtime, positive_definite(3, false, 1), {}));
  auto longer = TileMatrix<double>::zeros(runtime, 4, 1);
  CHECK_FAILS(InvalidInput, factor.solve(longer), "number 4");
  auto infinite =
      TileMatrix<double>::generate(runtime, 3, 1, [](Index i, Index /*j*/) { return i == 1 ? INFINITY : 1; });
  CHECK_FAILS(InvalidInput, factor.solve(infinite), "not finite");
  CHECK(factor.fallback() == nullptr);
  const auto other = std::move(factor);
  // NOLINTNEXTLINE(bugprone-use-after-move): that is the mistake
  CHECK_FAILS(InvalidInput, factor.solve(longer), "moved from");
}

TEST_CASE("refinement goes on only while the errors promise to reach the tolerance") {
  using detail::is_promising;
  CHECK(is_promising({1e-5, 1e-5, 1e-5}, 1e-14, 30));
  CHECK(is_promising({1e-5, 3e-6, 1e-6, 3e-7, 1e-6, 1e-7}, 1e-14, 30));
  CHECK_FALSE(is_promising({1e-5, 3e-6, 1e-6, 3e-7, 1e-6, 1e-7}, 1e-14, 10));
  CHECK_FALSE(is_promising({1e-5, 1e-6, 1e-6, 2e-6, 1e-6, 9e-7}, 1e-14, 48));
  // A larger budget is judged later.
  CHECK(is_promising(std::vector(24, 1e-6), 1e-14, 200));
  CHECK_FALSE(is_promising(std::vector(25, 1e-6), 1e-14, 200));
  CHECK_FALSE(is_promising({1e-5, NAN}, 1e-14, 200));
  CHECK(detail::refinement_tolerance(1) == 0x1p-51);
  CHECK(detail::refinement_tolerance(1024) == 0x1p-48);
  CHECK(detail::refinement_tolerance(65536) == 1e-14);
}

}  // namespace tegula::test
