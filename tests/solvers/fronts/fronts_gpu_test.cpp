#include "tests/support/device_array.hpp"
#include "tests/support/fronts.hpp"
#include "tests/support/pivoted.hpp"

namespace tegula::test {

TEMPLATE_TEST_CASE("the CUDA bodies of fronts", "[.bodies]", float, double, ComplexFloat, ComplexDouble) {
  check_grid<TestType>(shared_runtime(), {8, 9, 10});
  check_grid<TestType>(shared_runtime(), {5, 6, 7}, 16);
}

TEMPLATE_TEST_CASE("the CUDA bodies of fronts with pivots", "[.bodies]", float, double, ComplexFloat,
                   ComplexDouble) {
  shared_runtime();
  check_saddles<TestType>({7, 8, 9});
  check_saddles<TestType>({3, 7, 7}, 32);
}

TEST_CASE("large fronts with pivots are factored on a GPU", "[.gpu]") {
  shared_runtime();
  check_saddles<double>({25, 26, 27}, GENERATE(0, 384));
  check_saddles<ComplexDouble>({15, 16, 17}, 200);
}

TEST_CASE("fronts take values and vectors in device memory", "[.gpu]") {
  Runtime& runtime = shared_runtime();
  const GridLaplacian<double> grid({41, 42, 43});
  const SparseAnalysis analysis(runtime, grid.pattern(), {Structure::hermitian_lower, GENERATE(0, 384)});
  const DeviceArray<double> values(grid.values);
  const auto a = TileMatrix<double>::sparse(analysis, values.data(), std::ssize(grid.values));
  check_grid(runtime, grid, a);

  const std::vector<double> x = known_answers<double>(2 * grid.n);
  const DeviceArray<double> b(grid.times(x));
  auto sides = TileMatrix<double>::view(runtime, b.data(), grid.n, 2, grid.n);
  cholesky(a).solve(sides);
  sides.wait();
  CHECK(distance(b.values(), x) <= 10 * error_bound<double>);
}

TEST_CASE("a narrow band in device memory is dissected into thousands of runs", "[.gpu]") {
  const GridLaplacian<ComplexDouble> grid({2, 1, 100000});
  std::vector<ComplexDouble> band(3 * grid.n);
  for (std::size_t k = 0; k < grid.rows.size(); ++k)
    band[grid.rows[k] + 2 * grid.columns[k]] = grid.values[k];
  const DeviceArray<ComplexDouble> on_gpu(band);
  check_grid(shared_runtime(), grid,
             TileMatrix<ComplexDouble>::band(shared_runtime(), on_gpu.data(), grid.n, 2, 3,
                                             {Structure::hermitian_lower}, Ordering::automatic));
}

}  // namespace tegula::test
