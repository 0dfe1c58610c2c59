#include <numeric>
#include <random>

#include "tests/support/files.hpp"
#include "tests/support/solving.hpp"
#include "tiles/banded/symbolic.hpp"

namespace tegula::test {
namespace {

// ‖P a − l u‖, relative to a, for any pivots.
double error_of_factors(Dense a, const Dense& factors, const std::vector<Index>& pivots) {
  const auto steps = std::ssize(pivots);
  Dense l(a.rows(), steps);
  Dense u(steps, a.columns());
  for (Index k = 0; k < steps; ++k) {
    for (Index j = 0; j < a.columns(); ++j) std::swap(a(k, j), a(pivots[k] - 1, j));
    for (Index i = k; i < a.rows(); ++i) l(i, k) = i == k ? 1 : factors(i, k);
    for (Index j = k; j < a.columns(); ++j) u(k, j) = factors(k, j);
  }
  return distance(a, l * u) / std::max(1.0, norm_of(a, Norm::infinity));
}

template <class T>
void check_like_getrf(const Lu<T>& factor, const Dense& a) {
  const std::vector<Index> pivots = factor.pivots();
  REQUIRE(std::ssize(pivots) == std::min(a.rows(), a.columns()));
  CHECK(error_of_factors(a, dense_of(factor.factor()), pivots) <= error_bound<T>);
  // In single precision, rounding can change a near tie.
  if (DoubleScalar<T>) CHECK(pivots == Eliminated(a).pivots);
}

}  // namespace

TEGULA_SCALAR_TEST("LU for random sizes, tiles and grids takes LAPACK's pivots, from any tile and rank") {
  std::mt19937 random(sizeof(TestType) + complex_type<TestType>);
  const int ranks = shared_runtime().ranks();
  const std::array grids{Grid{ranks, 1}, Grid{1, ranks}, Grid{}};
  for (unsigned round = 0; round < 5; ++round) {
    const Index n = round < 2 ? round : 2 + random() % 50;
    const Layout layout{.tile = n / 5 + 1 + static_cast<Index>(random() % 9),
                        .grid = grids.at((round + 1) % 3)};
    CAPTURE(n, layout.tile, layout.grid.rows);
    const Dense a = random_matrix(n, n, complex_type<TestType>, round);
    const auto factor = lu(tiled<TestType>(shared_runtime(), a, layout));
    check_like_getrf(factor, a);
    check_factorization(factor, a, round % 2 == 0 ? 1 : layout.tile + 1, layout.tile);
  }
}

TEMPLATE_TEST_CASE("LU of a tall or a wide view leaves getrf's array", "", double, ComplexFloat) {
  using Sizes = std::array<Index, 3>;
  for (const auto [m, n, tile] :
       {Sizes{29, 11, 8}, {11, 29, 8}, {16, 19, 8}, {19, 16, 8}, {1, 9, 4}, {0, 3, 2}, {1500, 130, 0}}) {
    CAPTURE(m, n, tile);
    if (tile == 0 && complex_type<TestType>) continue;
    const Dense a = random_matrix(m, n, complex_type<TestType>, 1);
    std::vector<TestType> array = array_of<TestType>(a, m + 2);
    const auto factor =
        lu(TileMatrix<TestType>::view(shared_runtime(), array.data(), m, n, m + 2, {.tile = tile}));
    check_like_getrf(factor, a);
    CHECK(distance(dense_of(array, m, n, m + 2), dense_of(factor.factor())) == 0);
    auto b = TileMatrix<TestType>::zeros(shared_runtime(), m, 1);
    CHECK_FAILS(InvalidInput, factor.solve(b), "not square");
    CHECK_FAILS(InvalidInput, static_cast<void>(factor.log_determinant()), "not square");
  }
}

TEST_CASE("LU by super-panels leaves getrf's array too", "[.stress]") {
  stop_shared_runtime();
  RuntimeOptions options = test_options();
  options.host_memory = options.gpu_memory = 1 << 20U;
  options.cpus = options.workers_per_gpu = 1;
  const Scratch scratch;
  options.scratch = scratch.path("");
  Runtime runtime(options);
  const auto [m, n] =
      GENERATE(false, true) ? std::pair{230, 330 * runtime.ranks()} : std::pair{330 * runtime.ranks(), 230};
  const Dense a = random_matrix(m, n, true, 1);
  std::vector<ComplexDouble> array = array_of<ComplexDouble>(a, m);
  const std::vector<Index> pivots =
      lu(TileMatrix<ComplexDouble>::view(runtime, array.data(), m, n, m, {.tile = 10})).pivots();
  CHECK(error_of_factors(a, dense_of(array, m, n, m), pivots) <= error_bound<double>);
}

TEST_CASE("LU of a view with many tiles updates runs of them as one block") {
  constexpr Index n = 37;
  const Dense a = random_matrix(n, n, false, 1);
  std::vector<double> array = array_of<double>(a, n);
  check_like_getrf(lu(TileMatrix<double>::view(shared_runtime(), array.data(), n, n, n, {.tile = 4})), a);
}

TEST_CASE("LU goes on past a zero pivot, and only a solve fails") {
  constexpr Index n = 21;
  Dense a = random_matrix(n, n, false, 1);
  for (Index i = 0; i < n; ++i) a(i, 9) = a(i, 17) = 0;
  const auto factor = lu(tiled<double>(shared_runtime(), a, {.tile = 8}));
  check_like_getrf(factor, a);
  CHECK(factor.zero_pivot() == 9);
  CHECK(factor.log_determinant().get() == -HUGE_VAL);
  CHECK(factor.sign().get() == 0);
  CHECK(reciprocal_condition(factor, 1) == 0);
  for (const Op op : {Op::none, Op::transpose}) {
    auto b = TileMatrix<double>::zeros(shared_runtime(), n, 1, {.tile = 8});
    factor.solve(b, op);
    CHECK_FAILS(Singular, b.wait(), "column 10 ");
  }
  a(20, 3) = NAN;
  CHECK_FAILS(NumericalFailure, lu(tiled<double>(shared_runtime(), a, {.tile = 8})).factor().wait(),
              "not finite");
}

TEST_CASE("LU of permutations, a zero leading block, and skew-symmetric and saddle-point matrices") {
  constexpr Index n = 20;
  std::vector<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));
  const Dense random = random_matrix(n, n, false, 1);
  Dense permutation(n, n);
  Dense saddle = positive_definite(n, false, 1);
  for (Index k = 0; k < n; ++k) permutation(order[k], k) = 1;
  for (Index k = 0; k < 81; ++k) saddle(k / 9, k % 9) = 0;
  for (const Dense& a : {permutation, saddle, combined(1, random, -1, applied(Op::transpose, random))}) {
    const auto matrix = tiled<double>(shared_runtime(), a, {.tile = 6});
    check_factorization(lu(matrix), a, 1, 6);
    CHECK_FAILS(NumericalFailure, lu(matrix, Pivoting::none).factor().wait(), "the pivot of row 1 is zero");
  }
}

TEST_CASE("LU takes a matrix of any structure, and inverts it") {
  constexpr Index n = 19;
  for (const auto structure :
       {Structure::hermitian_lower, Structure::hermitian_upper, Structure::lower_triangular}) {
    const Dense a = with_structure(structure, indefinite(n, band_shape(n), true, 1));
    const auto factor = lu(tiled<ComplexDouble>(shared_runtime(), a, {structure, 8}));
    check_like_getrf(factor, a);
    CHECK(distance(dense_of(inverse(factor)), Eliminated(a).inverse()) < 1e-14);
  }
}

TEMPLATE_TEST_CASE("LU with pivoting on a band, an arrow and a shuffled band", "", float, ComplexDouble) {
  using T = TestType;
  constexpr Index n = 38;
  const Dense band = unsymmetric(n, band_shape(5), complex_type<T>, 1);
  const Dense arrow = unsymmetric(n, with_arrow(band_shape(2), n - 2), complex_type<T>, 2);
  for (const auto& [a, ordering] : {std::pair{arrow, Ordering::natural},
                                    {shuffled(band, 1), Ordering::both_ends},
                                    {band, Ordering::dissection},
                                    {arrow, Ordering::amd}})
    check_factorization(lu(as_sparse<T>(a, {.tile = 5}, ordering)), a, ordering == Ordering::amd ? 2 : 1, 7);

  std::vector<T> storage(11 * n);
  tiled<T>(shared_runtime(), band, {}).copy_to_band(storage.data(), 5, 11);
  CHECK(storage[5 + 2 + 11 * 7] == rounded<T>(band(9, 7)));
  const auto factor = lu(TileMatrix<T>::band(shared_runtime(), storage.data(), n, 5, 11, {.tile = 5}));
  check_factorization(factor, band, 1, 5);
  if (DoubleScalar<T>) CHECK(factor.pivots() == Eliminated(band).pivots);
}

TEST_CASE("pivots count all rows, where a panel skips some tiles") {
  constexpr Index n = 24;
  const Dense a = unsymmetric(n, with_arrow(band_shape(1), n - 4), false, 1);
  CHECK(lu(as_sparse<double>(a, {.tile = 4}, Ordering::natural)).pivots() == Eliminated(a).pivots);
  CHECK_FAILS(InvalidInput,
              static_cast<void>(lu(as_sparse<double>(a, {.tile = 4}, Ordering::both_ends)).pivots()),
              "reordered");
  auto patterned = copy(as_sparse<double>(a, {.tile = 4}, Ordering::natural));
  CHECK_FAILS(InvalidInput, add(TileMatrix<double>::zeros(shared_runtime(), n, n), patterned), "dense");
}

TEST_CASE("pivoting doubles a band's width above the diagonal, and a pattern that grows too far is refused") {
  using detail::TileIndex;
  constexpr Index n = 50;
  std::vector<std::vector<TileIndex>> columns(n);
  for (Index k = 0; k < 2 * n - 1; ++k) columns[k / 2].push_back(TileIndex{(k + 1) / 2});
  const detail::Pattern tridiagonal = detail::Pattern(n, columns).symmetric();
  CHECK(detail::widened_for_pivoting(tridiagonal, n, 4 * n).value().count() == 4 * n - 4);
  CHECK_FALSE(detail::widened_for_pivoting(tridiagonal, n, 3 * n).has_value());
}

TEGULA_SCALAR_TEST("LU without pivoting, dense and sparse") {
  using T = TestType;
  const auto dominant = [](Index n, const Shape& shape) {
    Dense a = unsymmetric(n, shape, complex_type<T>, 1);
    for (Index i = 0; i < n; ++i) a(i, i) += i % 3 == 0 ? -n : n;
    return a;
  };
  const Dense dense = dominant(90, band_shape(90));
  const auto factor = lu(tiled<T>(shared_runtime(), dense, {.tile = 70}), Pivoting::none);
  check_like_getrf(factor, dense);
  check_factorization(factor, dense, 3, 70);
  const Dense sparse = dominant(30, random_shape(15, 1));
  check_factorization(lu(as_sparse<T>(sparse, {.tile = 5}, Ordering::amd), Pivoting::none), sparse, 1, 5);
  CHECK_FAILS(InvalidInput, lu(TileMatrix<T>::zeros(shared_runtime(), 3, 2), Pivoting::none), "not square");
}

}  // namespace tegula::test
