#include "tests/support/catch.hpp"
#include "tests/support/device_array.hpp"
#include "tests/support/listed.hpp"

namespace tegula::test {

// Its vectors' tiles are taller than the buffers through which the cores move them.
TEMPLATE_TEST_CASE("a sparse system from device arrays, with long vectors", "[.gpu]", double, ComplexDouble) {
  using T = TestType;
  const Krylov method = GENERATE(Krylov::cg, Krylov::gmres, Krylov::bicgstab);
  Listed<T> listed = grid_matrix<T>(750);
  const Index n = listed.m;
  const Index count = std::ssize(listed.values);
  const DeviceArray<Index> rows(listed.rows);
  const DeviceArray<Index> columns(listed.columns);
  EllMatrix<T> a(shared_runtime(),
                 {SparseFormat::coordinate, n, n, {rows.data(), count}, {columns.data(), count}},
                 DeviceArray<T>(listed.values).data());
  Listed<T> shift(n, n);
  for (Index i = 0; i < n; ++i) {
    shift.append(i, i, static_cast<double>(1 + i % 5));
    listed.append(i, i, shift.values.back());
  }
  a.add(shift.pattern(), DeviceArray<T>(shift.values).data());

  const Dense b = random_matrix(n, 1, complex_type<T>, 1);
  const std::vector<T> sides = array_of<T>(b, n);
  const DeviceArray<T> answer(sides);
  auto x = a.view(answer.data(), n, 1, n);
  CHECK(iterate(method, a, x, a.view(sides.data(), n, 1, n), jacobi(a), {.tolerance = 1e-12}).iterations <
        60);
  CHECK(distance(listed * dense_of(answer.values(), n, 1, n), b) < 1e-10);

  auto product = a.zeros(n, 1);
  multiply(1, a, TileMatrix<T>::view(shared_runtime(), sides.data(), n, 1, n), 0, product);
  CHECK(distance(dense_of(product), listed * b) == 0);

  const DeviceArray<T> values(std::vector<T>(5 * n));
  const DeviceArray<std::int32_t> indices(std::vector<std::int32_t>(5 * n));
  const DeviceArray<std::int32_t> lengths(std::vector<std::int32_t>(n, 0));
  const PitchedEll<T> arrays{n, n, 5, n, values.data(), indices.data(), lengths.data()};
  a.copy_to(arrays);
  multiply(-1, EllMatrix<T>(shared_runtime(), arrays), a.view(sides.data(), n, 1, n), 1, product);
  CHECK(distance(dense_of(product), Dense(n, 1)) == 0);
}

}  // namespace tegula::test
