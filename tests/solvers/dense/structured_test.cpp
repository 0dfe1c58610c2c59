// Band, block and sparse matrices through the factorization, the solves and the selected inverse.

#include "tests/support/structured.hpp"

#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"

namespace tegula::test {
namespace {

constexpr std::array orderings{Ordering::automatic, Ordering::natural,    Ordering::rcm,
                               Ordering::both_ends, Ordering::dissection, Ordering::amd};

template <class T>
void check_everything(const TileMatrix<T>& matrix, const Dense& a) {
  const Index n = a.rows();
  const double logarithm = log_determinant_of(a);
  Future<double> alone = log_determinant(matrix);
  Cholesky<T> factor = cholesky(matrix);
  const Dense b = random_matrix(n, 2, complex_type<T>, 9);
  const TileMatrix<T> sides = tiled<T>(shared_runtime(), b, {.tile = 23});
  TileMatrix<T> x = copy(sides);
  factor.solve(x);
  CHECK(backward_error_of(a, dense_of(x), b) <= error_bound<T>);
  CHECK(backward_error(matrix, x, sides).get() <= error_bound<T>);
  CHECK(std::abs(factor.log_determinant().get() - logarithm) <= error_bound<T> * logarithm);
  CHECK(std::abs(alone.get() - logarithm) <= error_bound<T> * logarithm);

  const Coordinates places(a, Structure::general);
  const std::vector<T> found = selected_inverse(std::move(factor)).entries(places.pattern());
  CHECK(distance(found, places.values_in<T>(inverse_of(a))) <= error_bound<T>);
  CHECK_FAILS(InvalidInput, factor.log_determinant().get(), "moved from");  // NOLINT(bugprone-use-after-move)
}

template <class T>
void check_sparse(const Dense& a, const Layout& layout, Ordering ordering) {
  CAPTURE(a.rows(), layout.structure, layout.tile, ordering);
  const Coordinates stored(a, layout.structure);
  const SparseAnalysis analysis(shared_runtime(), stored.pattern(), layout, ordering);
  if (ordering != Ordering::automatic) CHECK(analysis.ordering() == ordering);
  check_everything(TileMatrix<T>::sparse(analysis, stored.values_in<T>(a)), a);
}

TileMatrix<double> sparse_of(const Dense& a, Index tile, Ordering ordering) {
  const Coordinates stored(a, Structure::hermitian_lower);
  return TileMatrix<double>::sparse(
      {shared_runtime(), stored.pattern(), {Structure::hermitian_lower, tile}, ordering},
      stored.values_in<double>(a));
}

}  // namespace

TEGULA_SCALAR_TEST("a shuffled arrowhead, in either triangle and every ordering") {
  const Structure structure = GENERATE(Structure::hermitian_lower, Structure::hermitian_upper);
  const Dense a = shuffled(shaped(61, with_arrow(band_shape(3), 59), complex_type<TestType>, 1), 2);
  for (const Ordering ordering : orderings) check_sparse<TestType>(a, {structure, 9}, ordering);
}

TEST_CASE("the edge cases of a pattern") {
  constexpr Index n = 30;
  const Shape in_parts = [](Index i, Index j) { return i % 3 == j % 3 && i - j < 7 && i != 13 && j != 13; };
  for (const Shape& shape :
       {band_shape(0), band_shape(1), band_shape(n - 1), with_arrow(band_shape(0), n - 1), in_parts}) {
    for (const Ordering ordering : orderings)
      check_sparse<double>(shaped(n, shape, false, 3), {Structure::hermitian_lower, 8}, ordering);
  }
  for (const Index size : {0, 1, 2}) {
    for (const Ordering ordering : orderings)
      check_sparse<double>(shaped(size, band_shape(1), false, 4), {Structure::hermitian_upper}, ordering);
  }
}

TEST_CASE("random patterns agree with the reference, and with the dense path") {
  std::mt19937 random(5);
  for (int trial = 0; trial < 15; ++trial) {
    const auto n = static_cast<Index>(1 + random() % 70);
    const Dense a = shaped(n, random_shape(2 + random() % 50, random()), false, random());
    const auto tile = static_cast<Index>(n / 10 + 1 + random() % 9);
    const Ordering ordering = orderings.at(trial % orderings.size());
    check_sparse<double>(a, {Structure::hermitian_lower, tile}, ordering);
    const TileMatrix<double> dense = tiled<double>(shared_runtime(), a, {Structure::hermitian_lower});
    CHECK(distance(dense_of(inverse(cholesky(sparse_of(a, tile, ordering)))),
                   dense_of(inverse(cholesky(dense)))) <= 1e-14);
  }
}

TEGULA_SCALAR_TEST("band storage of either triangle goes in, and takes the factor and the inverse back") {
  using T = TestType;
  constexpr Index n = 27;
  const Structure structure = GENERATE(Structure::hermitian_lower, Structure::hermitian_upper);
  const Index width = GENERATE(0, 1, 7, n - 1, n + 3);
  CAPTURE(structure, width);
  const Index ld = width + (width == 1 ? 1 : 3);
  const Dense a = shaped(n, band_shape(width), complex_type<T>, 6);
  const auto stored = [&](const Dense& matrix) { return band_of<T>(matrix, width, ld, structure, -7); };
  std::vector<T> band = stored(a);
  const auto matrix = [&](Ordering ordering) {
    return TileMatrix<T>::band(shared_runtime(), band.data(), n, width, ld, {structure, 6}, ordering);
  };
  check_everything(matrix(Ordering::both_ends), a);

  std::vector<T> of_inverse = band;
  selected_inverse(cholesky(matrix(Ordering::both_ends))).copy_to_band(of_inverse.data(), width, ld);
  CHECK(distance(of_inverse, stored(inverse_of(a))) <= error_bound<T>);
  cholesky(matrix(Ordering::natural)).factor().copy_to_band(band.data(), width, ld);
  CHECK(distance(band, stored(applied(structure == Structure::hermitian_lower ? Op::none : Op::adjoint,
                                      cholesky_of(a)))) <= error_bound<T>);
}

TEGULA_SCALAR_TEST("a block tridiagonal arrowhead, with no arrow, only an arrow, or one block") {
  using T = TestType;
  constexpr Index size = 7;
  const auto [steps, arrow] = GENERATE(std::pair<Index, Index>{5, 2}, std::pair<Index, Index>{4, 0},
                                       std::pair<Index, Index>{0, 9}, std::pair<Index, Index>{1, 1});
  const Ordering ordering = GENERATE(Ordering::natural, Ordering::dissection);
  const Index tip = steps * size;
  const Index n = tip + arrow;
  const Dense a = shaped(n, with_arrow([](Index i, Index j) { return i / size <= j / size + 1; }, tip),
                         complex_type<T>, 7);
  std::vector<T> array = array_of<T>(a, n, Structure::hermitian_lower, -7);
  std::vector<BlockArray<T>> blocks{{tip, 0, array.data() + tip, arrow, n, n}};
  for (Index j = 0; j < tip; j += size) {
    for (Index i = j; i < std::min(tip, j + 2 * size); i += size)
      blocks.push_back({i, j, &array[i + j * n], size, size, n});
  }
  const auto matrix = TileMatrix<T>::blocks(shared_runtime(), n, {blocks.begin(), blocks.end()},
                                            {Structure::hermitian_lower, 5}, ordering);
  check_everything(matrix, a);

  selected_inverse(cholesky(matrix)).copy_to_blocks(blocks);
  const Coordinates places(a, Structure::hermitian_lower);
  CHECK(distance(places.values_in<T>(dense_of(array, n, n, n)), places.values_in<T>(inverse_of(a))) <=
        error_bound<T>);
}

TEGULA_SCALAR_TEST("the dense inverse overwrites its triangle of a view") {
  using T = TestType;
  const Structure structure = GENERATE(Structure::hermitian_lower, Structure::hermitian_upper);
  const auto [n, tile] = GENERATE(std::pair{0, 4}, std::pair{1, 4}, std::pair{29, 4}, std::pair{125, 110});
  const Dense a = positive_definite(n, complex_type<T>, 8);
  std::vector<T> array = array_of<T>(a, n + 1, structure, -7);
  inverse(cholesky(TileMatrix<T>::view(shared_runtime(), array.data(), n, n, n + 1, {structure, tile})))
      .wait();
  CHECK(distance(array, array_of<T>(inverse_of(a), n + 1, structure, -7)) <= error_bound<T>);
}

TEST_CASE("solves with the adjoint factor have the inverse as their covariance") {
  using T = ComplexDouble;
  constexpr Index n = 26;
  const Structure structure = GENERATE(Structure::hermitian_lower, Structure::hermitian_upper);
  const Dense a = shuffled(shaped(n, band_shape(2), true, 9), 10);
  const Coordinates stored(a, structure);
  const SparseAnalysis analysis(shared_runtime(), stored.pattern(), {structure, 4},
                                GENERATE(Ordering::both_ends, Ordering::amd));
  auto samples = TileMatrix<T>::generate(shared_runtime(), n, n, [](Index i, Index j) { return i == j; });
  cholesky(TileMatrix<T>::sparse(analysis, stored.values_in<T>(a))).solve_adjoint_factor(samples);
  const Dense s = dense_of(samples);
  CHECK(distance(s * applied(Op::adjoint, s), inverse_of(a)) <= 1e-14);
}

TEST_CASE("a bad pivot is named in the user's numbering, and other values on the pattern are unharmed") {
  constexpr Index n = 40;
  const Dense good = shuffled(shaped(n, with_arrow(band_shape(2), n - 1), false, 11), 12);
  const Coordinates stored(good, Structure::hermitian_lower);
  for (const Ordering ordering : orderings) {
    const SparseAnalysis analysis(shared_runtime(), stored.pattern(), {Structure::hermitian_lower, 6},
                                  ordering);
    const auto matrix = [&](const Dense& a) {
      return TileMatrix<double>::sparse(analysis, stored.values_in<double>(a));
    };
    for (const Index row : {Index{0}, Index{17}, n - 1}) {
      Dense bad = good;
      bad(row, row) = -1;
      const std::string place = "row " + std::to_string(row + 1) + " ";
      Future<double> of_bad = log_determinant(matrix(bad));
      Future<double> of_good = log_determinant(matrix(good));
      CHECK_FAILS(NotPositiveDefinite, static_cast<void>(selected_inverse(cholesky(matrix(bad))).diagonal()),
                  place);
      CHECK_FAILS(NotPositiveDefinite, of_bad.get(), place);
      CHECK(std::abs(of_good.get() - log_determinant_of(good)) < 1e-12);
    }
  }
}

TEST_CASE("the inverse of a smooth kernel matrix is wrong by at most 30 cond(A) roundings") {
  constexpr Index n = 160;
  const Structure structure = GENERATE(Structure::hermitian_lower, Structure::hermitian_upper);
  const Index tile = GENERATE(16, 40);
  CAPTURE(structure, tile);
  Dense a(n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i)
      a(i, j) = std::exp(-std::pow(static_cast<double>(i - j) / 12, 2)) + (i == j ? 1e-10 : 0);
  }
  const Dense exact = inverse_of(a);
  const Dense found = dense_of(inverse(cholesky(tiled<double>(shared_runtime(), a, {structure, tile}))));
  const double condition = norm_of(a, Norm::one) * norm_of(exact, Norm::one);
  CHECK(distance(with_structure(structure, found), exact) <=
        30 * condition * epsilon<double> * norm_of(exact, Norm::max));
}

TEST_CASE("an empty row is a bad pivot") {
  Dense a = shaped(
      20, [](Index i, Index j) { return i - j == 2 && i != 7 && j != 7; }, false, 13);
  a(7, 7) = 0;
  for (const Ordering ordering : orderings)
    CHECK_FAILS(NotPositiveDefinite, log_determinant(sparse_of(a, 3, ordering)).get(), "row 8 ");
}

TEST_CASE("what was not computed, or is not triangular, is refused and not passed off as zero") {
  constexpr Index n = 24;
  const Dense a = shaped(n, band_shape(1), false, 14);
  std::vector<double> array(n * n, -7);
  const SelectedInverse<double> selected = selected_inverse(cholesky(sparse_of(a, 4, Ordering::natural)));
  const std::vector<Index> first{0};
  const std::vector<Index> last{n - 1};
  CHECK_FAILS(InvalidInput,
              static_cast<void>(selected.entries({SparseFormat::coordinate, n, n, first, last})),
              "not computed at (1, 24)");
  CHECK_FAILS(InvalidInput, selected.copy_to_band(array.data(), 8, 9), "not computed at (9, 1)");
  CHECK_FAILS(InvalidInput, cholesky(sparse_of(a, 4, Ordering::both_ends)).factor().copy_to(array.data(), n),
              "not triangular in your numbering");
  CHECK(array == std::vector<double>(n * n, -7));
  cholesky(sparse_of(a, 4, Ordering::natural)).factor().copy_to(array.data(), n);
  CHECK(distance(array, array_of<double>(cholesky_of(a), n, Structure::lower_triangular, -7)) <= 1e-14);
}

}  // namespace tegula::test
