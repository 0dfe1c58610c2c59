#include "tests/support/solving.hpp"

namespace tegula::test {

TEGULA_SCALAR_TEST("LDL of a quasi-definite matrix in either triangle, dense and sparse") {
  using T = TestType;
  const auto structure = GENERATE(Structure::hermitian_lower, Structure::hermitian_upper);
  const Dense dense = indefinite(90, band_shape(90), complex_type<T>, 1);
  check_factorization(ldl(tiled<T>(shared_runtime(), dense, {structure, 70})), dense, 2, 70);
  const Dense sparse = shuffled(indefinite(30, with_arrow(band_shape(3), 28), complex_type<T>, 2), 1);
  const auto matrix = as_sparse<T>(sparse, {structure, 6}, Ordering::both_ends);
  check_factorization(ldl(matrix), sparse, 1, 6);
}

TEMPLATE_TEST_CASE("LDL of a complex symmetric matrix, dense and sparse", "", ComplexFloat, ComplexDouble) {
  using T = TestType;
  const auto symmetric = [](Index n, const Shape& shape) {
    return combined({0.5, 0.25}, symmetrized(indefinite(n, shape, true, 1)), 0, Dense(n, n));
  };
  const Dense dense = symmetric(90, band_shape(90));
  check_factorization(ldl(tiled<T>(shared_runtime(), dense, {.tile = 70}), Op::transpose), dense, 2, 70);
  const Dense sparse = symmetric(30, random_shape(15, 1));
  check_factorization(ldl(as_sparse<T>(sparse, {.tile = 5}, Ordering::amd), Op::transpose), sparse, 1, 5);
  CHECK_FAILS(InvalidInput,
              ldl(TileMatrix<T>::zeros(shared_runtime(), 2, 2, {Structure::hermitian_lower}), Op::transpose),
              "general");
  CHECK_FAILS(InvalidInput, ldl(TileMatrix<T>::zeros(shared_runtime(), 2, 2), Op::none), "leaves as it is");
}

TEST_CASE("LDL leaves L and D in a view, and names a zero pivot") {
  std::vector<double> array{2, 4, -2, 9, 7, -1, 9, 9, -4};
  const Layout layout{Structure::hermitian_lower, 2};
  ldl(TileMatrix<double>::view(shared_runtime(), array.data(), 3, 3, 3, layout)).factor().wait();
  CHECK(array == std::vector<double>{2, 2, -1, 9, -1, -3, 9, 9, 3});
  array = {2, 4, -2, 9, 7, -1, 9, 9, -7};
  CHECK_FAILS(NumericalFailure,
              ldl(TileMatrix<double>::view(shared_runtime(), array.data(), 3, 3, 3, layout)).sign().get(),
              "row 3 is zero");
}

TEST_CASE("LDL is as stable as Cholesky on an ill-conditioned matrix") {
  constexpr Index n = 100;
  const Dense a = with_spectrum(
      n, [](long double t) { return std::pow(1e-13L, t); }, true, 1);
  const Dense b = random_matrix(n, 1, true, 2);
  const auto matrix = tiled<ComplexDouble>(shared_runtime(), a, {Structure::hermitian_lower, 70});
  for (const Op op : {Op::none, Op::transpose}) {
    std::array<Factorization<ComplexDouble>, 2> factors{ldl(matrix), cholesky(matrix)};
    for (const auto& factor : factors) {
      auto x = tiled<ComplexDouble>(shared_runtime(), b, {.tile = 70});
      factor.solve(x, op);
      CHECK(backward_error_of(applied(op, a), dense_of(x), b) <= 1e-15);
    }
  }
}

}  // namespace tegula::test
