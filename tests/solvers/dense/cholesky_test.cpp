#include <numbers>
#include <random>

#include "core/runtime/context.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/reference.hpp"
#include "tiles/sources/sourced.hpp"

namespace tegula::test {
namespace {

double log_determinant_from_factor(const Dense& l) {
  long double sum = 0;
  for (Index i = 0; i < l.rows(); ++i) sum += 2 * std::log(l(i, i).real());
  return static_cast<double>(sum);
}

template <class T>
void check_against_reference(const Dense& a, Index sides, const Layout& layout) {
  const Index n = a.rows();
  CAPTURE(n, sides, layout.structure, layout.tile, layout.grid.rows);
  const Dense b = random_matrix(n, sides, complex_type<T>, 9);
  const auto factor = cholesky(tiled<T>(shared_runtime(), a, layout));
  auto x = tiled<T>(shared_runtime(), b, {.tile = layout.tile, .grid = layout.grid});
  factor.solve(x);
  Future<double> log_determinant = factor.log_determinant();
  const Dense l = cholesky_of(a);
  CHECK(backward_error_of(a, dense_of(x), b) <= error_bound<T>);
  CHECK(std::abs(log_determinant.get() - log_determinant_from_factor(l)) <=
        error_bound<T> * static_cast<double>(n));
  const Op op = layout.structure == Structure::hermitian_upper ? Op::adjoint : Op::none;
  CHECK(distance(dense_of(factor.factor()), applied(op, l)) <= error_bound<T> * norm_of(l, Norm::max));
}

Index bad_row(const std::function<void()>& wait) {
  try {
    wait();
  } catch (const NotPositiveDefinite& error) {
    return error.row();
  }
  return -1;
}

}  // namespace

TEGULA_SCALAR_TEST("Cholesky of nothing, one entry, less than a tile, whole tiles and ragged ones") {
  const auto structure = GENERATE(Structure::general, Structure::hermitian_lower, Structure::hermitian_upper);
  for (const Index n : {0, 1, 5, 16, 17, 30}) {
    check_against_reference<TestType>(positive_definite(n, complex_type<TestType>, 1), n % 2 == 0 ? 1 : 11,
                                      {structure, 8});
  }
}

TEGULA_SCALAR_TEST("Cholesky for random sizes, tiles, triangles and grids") {
  std::mt19937 random(sizeof(TestType) + complex_type<TestType>);
  const int ranks = shared_runtime().ranks();
  const std::array grids{Grid{1, ranks}, Grid{ranks, 1}, Grid{}};
  for (unsigned round = 0; round < 9; ++round) {
    const Index n = 1 + random() % 70;
    const Layout layout{random() % 2 == 0 ? Structure::hermitian_lower : Structure::hermitian_upper,
                        static_cast<Index>(4 + random() % 30), grids.at(round % 3)};
    check_against_reference<TestType>(positive_definite(n, complex_type<TestType>, round), random() % 20,
                                      layout);
  }
}

TEST_CASE("the factor of min(i, j) + 1 is all ones, with the tile size left to the runtime") {
  constexpr Index n = 1100;
  const auto factor = cholesky(TileMatrix<double>::generate(
      shared_runtime(), n, n, [](Index i, Index j) { return std::min(i, j) + 1; }));
  CHECK(std::abs(factor.log_determinant().get()) < 1e-10);
  CHECK(std::abs(norm(factor.factor(), Norm::frobenius).get() - std::sqrt(n * (n + 1) / 2)) < 1e-9);
}

TEGULA_SCALAR_TEST(
    "a view is factored in place with its other triangle untouched, and a read-only one in a copy") {
  using T = TestType;
  const auto structure = GENERATE(Structure::hermitian_lower, Structure::hermitian_upper);
  const Dense a = positive_definite(23, complex_type<T>, 2);
  const Dense expected =
      applied(structure == Structure::hermitian_lower ? Op::none : Op::adjoint, cholesky_of(a));
  std::vector<T> array = array_of<T>(a, 25, structure, -7);
  const auto copied = cholesky(
      TileMatrix<T>::view(shared_runtime(), std::as_const(array).data(), 23, 23, 25, {structure, 6}));
  CHECK(distance(dense_of(copied.factor()), expected) < 10 * error_bound<T>);
  CHECK(array == array_of<T>(a, 25, structure, -7));
  cholesky(TileMatrix<T>::view(shared_runtime(), array.data(), 23, 23, 25, {structure, 6}));
  CHECK(distance(dense_of(array, 25, 23, 25),
                 dense_of(array_of<T>(expected, 25, structure, -7), 25, 23, 25)) < 10 * error_bound<T>);
}

TEMPLATE_TEST_CASE("condition 1e13 leaves the backward error at 1e-14", "", double, ComplexDouble) {
  constexpr Index n = 90;
  Dense q(n, n);
  Dense scaled(n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i) {
      const long double angle = std::numbers::pi_v<long double> * (i + 1) * (j + 1) / (n + 1);
      q(i, j) = std::sqrt(2.0L / (n + 1)) * std::sin(angle) *
                std::polar<long double>(1, complex_type<TestType> ? i : 0);
      scaled(i, j) = q(i, j) * std::pow(1e-13L, static_cast<long double>(j) / (n - 1));
    }
  }
  const Dense a = scaled * applied(Op::adjoint, q);
  const Dense b = a * random_matrix(n, 3, complex_type<TestType>, 3);
  auto x = tiled<TestType>(shared_runtime(), b, {.tile = 16});
  cholesky(tiled<TestType>(shared_runtime(), a, {.tile = 16})).solve(x);
  CHECK(backward_error_of(a, dense_of(x), b) <= 1e-14);
}

TEGULA_SCALAR_TEST("a bad pivot in any tile names its row, and the next problem is solved") {
  const auto structure = GENERATE(Structure::hermitian_lower, Structure::hermitian_upper);
  const Dense good = positive_definite(18, complex_type<TestType>, 4);
  const std::array<long double, 4> values{-1, 0, NAN, INFINITY};
  for (const Index row : {0, 3, 4, 9, 14, 15, 16, 17}) {
    Dense a = good;
    a(17, 17) = -5;
    a(row, row) = values.at(row % 4);
    const auto factor = cholesky(tiled<TestType>(shared_runtime(), a, {structure, 4}));
    auto x = tiled<TestType>(shared_runtime(), good, {.tile = 4});
    factor.solve(x);
    CHECK(bad_row([&] { x.wait(); }) == row);
    CHECK(bad_row([&] { factor.log_determinant().get(); }) == row);
  }
  check_against_reference<TestType>(good, 1, {structure, 4});
}

TEST_CASE(
    "a failure that nobody waits for leaves NaN, and one that is waited for leaves the target array alone") {
  Dense a = positive_definite(10, false, 5);
  a(6, 6) = -1;
  std::vector<double> x(10, 1);
  const auto factor = cholesky(tiled<double>(shared_runtime(), a, {.tile = 4}));
  {
    auto view = TileMatrix<double>::view(shared_runtime(), x.data(), 10, 1, 10, {.tile = 4});
    factor.solve(view);
  }
  CHECK(std::ranges::all_of(x, [](double entry) { return std::isnan(entry); }));
  std::vector<double> target(100, 3);
  CHECK_FAILS(NotPositiveDefinite, factor.factor().copy_to(target.data(), 10), "row 7 ");
  CHECK(target == std::vector<double>(100, 3));
}

TEST_CASE("the same flow factors an arrowhead pattern, with tasks only for its tiles") {
  using namespace detail;
  constexpr Index count = 12;
  constexpr Index tile = 3;
  constexpr Index n = count * tile - 1;
  const auto exists = [](Index i, Index j) { return i >= j && (i - j <= 1 || i == count - 1); };
  std::vector<std::vector<TileIndex>> columns(count);
  for (Index k = 0; k < count * count; ++k) {
    if (exists(k % count, k / count)) columns[k / count].push_back(TileIndex{k % count});
  }
  Dense a = positive_definite(n, false, 6);
  for (Index k = 0; k < n * n; ++k) a(k % n, k / n) *= exists(k % n / tile, k / n / tile) ? 1 : 0;
  a = with_structure(Structure::hermitian_lower, a);
  std::vector<double> array = array_of<double>(a, n);
  const auto& context = Internals::context(shared_runtime());
  const RawBlock block{reinterpret_cast<std::byte*>(array.data()), n, n, n, sizeof(double), {}};
  const Partition cuts = Partition::uniform(n, tile);
  auto storage = std::make_shared<Storage>(
      context, Geometry{cuts, cuts, {count, columns}, block_cyclic(squarest_grid(shared_runtime().ranks()))},
      sizeof(double), Source{.array = block}, Triangle::lower);

  const auto executed = [&] {
    return context->workers().executed().cpu + context->workers().executed().cuda;
  };
  const Index before = executed();
  const auto factor =
      cholesky(Internals::make<TileMatrix<double>>(Tiles<double>(storage, Structure::hermitian_lower)));
  factor.factor().wait();
  // A column with two tiles below it takes 6 tasks, one with one takes 3, and the last takes 1.
  if (shared_runtime().ranks() == 1) CHECK(executed() - before == 6 * (count - 2) + 3 + 1);
  const Dense b = random_matrix(n, 2, false, 7);
  auto x = tiled<double>(shared_runtime(), b, {.tile = tile});
  factor.solve(x);
  CHECK(backward_error_of(a, dense_of(x), b) <= 1e-14);
}

TEST_CASE("wrong arguments for Cholesky are named") {
  using Matrix = TileMatrix<double>;
  Runtime& runtime = shared_runtime();
  CHECK_FAILS(InvalidInput, cholesky(Matrix::zeros(runtime, 3, 4)), "3 x 4 matrix is not square");
  CHECK_FAILS(InvalidInput, cholesky(Matrix::zeros(runtime, 3, 3, {Structure::lower_triangular})),
              "not Hermitian");
  const auto factor = cholesky(tiled<double>(runtime, positive_definite(8, false, 8), {.tile = 4}));
  const std::vector<double> array(8);
  Matrix too_short = Matrix::zeros(runtime, 7, 1, {.tile = 4});
  Matrix read_only = Matrix::view(runtime, array.data(), 8, 1, 8, {.tile = 4});
  CHECK_FAILS(InvalidInput, factor.solve(too_short), "right-hand side number 7");
  CHECK_FAILS(InvalidInput, factor.solve(read_only), "read-only");
}

}  // namespace tegula::test
