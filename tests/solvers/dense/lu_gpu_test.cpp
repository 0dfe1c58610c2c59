// LU and LDL with tiles that stay on the GPU.

#include "tests/support/device_array.hpp"
#include "tests/support/solving.hpp"

namespace tegula::test {
namespace {

constexpr Index lu_order = 1100;
constexpr Index lu_tile = 300;

template <class T>
void check_answers(const Factorization<T>& factor, const Dense& a) {
  for (const auto& [op, sides] : {std::pair{Op::none, 1}, {Op::adjoint, 1}, {Op::transpose, 6}}) {
    const Dense b = random_matrix(a.rows(), sides, complex_type<T>, 9);
    auto x = tiled<T>(shared_runtime(), b, {.tile = lu_tile});
    factor.solve(x, op);
    CHECK(backward_error_of(applied(op, a), dense_of(x), b) <= error_bound<T>);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("LU of a pageable and a device array, and of new tiles", "[.gpu]", double, ComplexFloat) {
  using T = TestType;
  const Dense a = random_matrix(lu_order, lu_order, complex_type<T>, 1);
  std::vector<T> pageable = array_of<T>(a, lu_order);
  const DeviceArray<T> on_device(pageable);
  const auto view = [](T* data) {
    return TileMatrix<T>::view(shared_runtime(), data, lu_order, lu_order, lu_order, {.tile = lu_tile});
  };
  check_answers(lu(view(pageable.data()), equilibration(view(on_device.data()))), a);
  const auto from_host = lu(view(pageable.data()));
  const auto in_place = lu(view(on_device.data()));
  check_answers(from_host, a);
  check_answers(in_place, a);
  if (DoubleScalar<T>) {
    CHECK(from_host.pivots() == in_place.pivots());
    CHECK(distance(pageable, on_device.values()) < 1e-9);
  }
}

TEMPLATE_TEST_CASE("LU of a band, and LDL, on the GPU", "[.gpu]", float, ComplexDouble) {
  using T = TestType;
  const Dense band = unsymmetric(lu_order, band_shape(200), complex_type<T>, 1);
  check_answers(lu(as_sparse<T>(band, {.tile = lu_tile}, Ordering::natural)), band);
  const Dense a = indefinite(lu_order, band_shape(lu_order), complex_type<T>, 2);
  const auto matrix = tiled<T>(shared_runtime(), a, {Structure::hermitian_upper, lu_tile});
  const auto symmetric = ldl(matrix);
  const auto general = lu(matrix, Pivoting::none);
  check_answers(symmetric, a);
  check_answers(general, a);
  CHECK(symmetric.sign().get() == T{-1});
  CHECK(std::abs(symmetric.log_determinant().get() / general.log_determinant().get() - 1) < error_bound<T>);
}

TEMPLATE_TEST_CASE("LU in mixed precision has FP16 updates on the GPU", "[.gpu]", double, ComplexDouble) {
  using T = TestType;
  Dense a = random_matrix(lu_order, lu_order, complex_type<T>, 1);
  for (Index i = 0; i < lu_order; ++i) a(i * 7 % lu_order, i) += 60;
  const Dense b = random_matrix(lu_order, 1, complex_type<T>, 2);
  auto x = tiled<T>(shared_runtime(), b, {.tile = lu_tile});
  const Refinement outcome = mixed_lu(tiled<T>(shared_runtime(), a, {.tile = lu_tile})).solve(x);
  CHECK((outcome.fallback == Fallback::none && outcome.iterations > 2 && outcome.iterations < 9));
  CHECK(backward_error_of(a, dense_of(x), b) <= 1e-14);
}

}  // namespace tegula::test
