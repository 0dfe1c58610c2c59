#include "tests/support/fronts.hpp"
#include "tests/support/solving.hpp"

namespace tegula::test {

TEGULA_SCALAR_TEST("a narrow band is factored in fronts, in each order and from either triangle") {
  using T = TestType;
  constexpr Index n = 70;
  int turn = 0;
  for (const Index width : {0, 1, 9, 26}) {
    const Dense a = shaped(n, band_shape(width), complex_type<T>, 1);
    for (const Ordering ordering : {Ordering::natural, Ordering::dissection}) {
      const Structure structure = turn++ % 3 == 0 ? Structure::hermitian_upper : Structure::hermitian_lower;
      CAPTURE(width, ordering, structure);
      const std::vector<T> band = band_of<T>(a, width, width + 2, structure, NAN);
      Cholesky<T> factor = cholesky(
          TileMatrix<T>::band(shared_runtime(), band.data(), n, width, width + 2, {structure}, ordering));
      REQUIRE(is_in_fronts(factor));
      check_factorization(factor, a, 2, 0);
      std::vector<T> found(band.size(), 5);
      if (ordering == Ordering::natural) {
        factor.factor().copy_to_band(found.data(), width, width + 2);
        const Dense l =
            applied(structure == Structure::hermitian_lower ? Op::none : Op::adjoint, cholesky_of(a));
        CHECK(distance(found, band_of<T>(l, width, width + 2, structure, 5)) <=
              error_bound<T> * norm_of(l, Norm::max));
        CHECK(distance(dense_of(factor.factor()), l) <= error_bound<T> * norm_of(l, Norm::max));
      }
      const SelectedInverse<T> inverse = selected_inverse(std::move(factor));
      inverse.copy_to_band(found.data(), width, width + 2);
      CHECK(distance(found, band_of<T>(inverse_of(a), width, width + 2, structure, 5)) <= error_bound<T>);
      std::vector<T> wider(n * n);
      CHECK_FAILS(InvalidInput, inverse.copy_to_band(wider.data(), n - 1, n), "outside the pattern");
    }
  }
}

TEST_CASE("small blocks, and a list with dense rows, are narrow bands too") {
  constexpr Index n = 90;
  const Dense a = shaped(
      n, [](Index i, Index j) { return i / 3 - j / 3 <= 1; }, false, 2);
  const std::vector<double> array = array_of<double>(a, n);
  std::vector<BlockArray<const double>> blocks;
  for (Index j = 0; j < n; j += 3)
    blocks.push_back({j, j, &array[j + j * n], std::min<Index>(6, n - j), 3, n});
  const Cholesky<double> factor = cholesky(TileMatrix<double>::blocks(shared_runtime(), n, blocks));
  CHECK(is_in_fronts(factor));
  check_factorization(factor, a, 1, 0);

  for (const Index width : {0, 2}) {
    const Dense arrowhead = shuffled(shaped(n, with_arrow(band_shape(width), n - 3), false, 3), 1);
    const Cholesky<double> of_list =
        cholesky(as_sparse<double>(arrowhead, {Structure::hermitian_lower}, Ordering::both_ends));
    CHECK(is_in_fronts(of_list));
    check_factorization(of_list, arrowhead, 1, 0);
  }
}

TEST_CASE("one wide block does not widen all of a narrow band") {
  GridLaplacian<double> grid({20000, 1, 1});
  for (Index k = 0; k < Index{150} * 150; ++k) {
    grid.rows.push_back(std::max(k / 150, k % 150));
    grid.columns.push_back(std::min(k / 150, k % 150));
  }
  CHECK(SparseAnalysis(shared_runtime(), grid.pattern()).factor_entries() < 10 * grid.n);
}

TEST_CASE("a long narrow band is a chain of tasks, or is dissected", "[long]") {
  // A GPU takes a chain's fronts one by one.
  const GridLaplacian<double> grid({3, 1, test_options().gpus > 0 ? 1000 : 120000});
  std::vector<double> band(4 * grid.n);
  for (std::size_t k = 0; k < grid.rows.size(); ++k)
    band[grid.rows[k] + 3 * grid.columns[k]] = grid.values[k];
  for (const Ordering ordering : {Ordering::natural, Ordering::automatic}) {
    CAPTURE(ordering);
    check_grid(shared_runtime(), grid,
               TileMatrix<double>::band(shared_runtime(), band.data(), grid.n, 3, 4,
                                        {Structure::hermitian_lower}, ordering));
  }
  check_grid<double>(shared_runtime(), grid.sides, 0, Ordering::automatic);
}

}  // namespace tegula::test
