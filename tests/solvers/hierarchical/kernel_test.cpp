// Entries, products, and what is refused.

#include "tests/solvers/hierarchical/kernel_checks.hpp"

namespace tegula::test {
namespace {

template <class T>
void check_kernel(const Cloud& cloud, const KernelFormula& formula, const UlvOptions& options) {
  const KernelMatrix<T> a = kernel_at<T>(cloud, formula);
  const Dense expected = kernel_matrix(cloud, formula);
  CHECK(distance(dense_of(a.dense({.tile = 130})), expected) <= 1e-14 * norm_of(expected, Norm::max));
  Ulv<T> factor = ulv(a, options);
  check_solves(factor, cloud, formula);
  const double exact = lu(a.dense()).log_determinant().get();
  CHECK(std::abs(factor.approximate_log_determinant() - exact) <= 0.02 * static_cast<double>(cloud.count()));
  const auto [value, error] = factor.log_determinant();
  CHECK(std::abs(value - exact) <= error + 1e-9);
  CHECK(error <= 0.1);
}

}  // namespace

TEST_CASE("each kernel has its entries, and ULV solves with it", "[kernels]") {
  const auto [formula, dimensions, admissibility] =
      GENERATE(table<KernelFormula, int, double>({{{Kernel::laplace, 0, 0, 300}, 3, 0},
                                                  {{Kernel::yukawa, 0.5, 0, 400}, 2, 1},
                                                  {{Kernel::helmholtz, 0, 4, 200}, 3, 0.5},
                                                  {exponential, 2, 0},
                                                  {{Kernel::gaussian, 0.2, 0, 1e-2}, 2, 0},
                                                  {{Kernel::matern32, 0.1, 0, 1e-2}, 2, 2},
                                                  {{Kernel::matern52, 0.1, 0, 1e-3}, 1, 0}}));
  CAPTURE(formula.kernel);
  (formula.kernel == Kernel::helmholtz
       ? check_kernel<ComplexDouble>
       : check_kernel<double>)(random_cloud(301, dimensions, 1), formula,
                               {.leaf = 40, .rank = 24, .admissibility = admissibility});
}

TEST_CASE("a covariance takes a variance, a length for each axis, a diagonal for each point, and a sphere",
          "[kernels]") {
  const auto kernel = GENERATE(Kernel::exponential, Kernel::gaussian, Kernel::matern32, Kernel::matern52);
  const auto [dimensions, lon_lat] =
      GENERATE(table<int, bool>({{2, false}, {2, true}, {3, true}, {6, false}}));
  CAPTURE(kernel, dimensions, lon_lat);
  Cloud cloud = random_cloud(300, dimensions, 1);
  KernelFormula formula{
      .kernel = kernel, .diagonal = 1e-11, .variance = 3e-9, .lon_lat = lon_lat, .radius = 0.7};
  for (int axis = lon_lat ? 1 : 0; axis < dimensions; ++axis) formula.lengths.push_back(0.03 + 0.3 * axis);
  for (Index k = 0; k < cloud.count(); ++k) {
    formula.diagonals.push_back(1e-10 * static_cast<double>(k % 7));
    double* point = &cloud.coordinates[k * dimensions];
    // Coordinates on a map are far from their origin.
    point[0] = lon_lat ? 540 * point[0] - 180 : 5e6 + point[0];
    if (lon_lat) point[1] = 180 * point[1] - 90;
  }
  const KernelMatrix<double> a = kernel_at<double>(cloud, formula);
  const Dense expected = kernel_matrix(cloud, formula);
  CHECK(distance(dense_of(a.dense({.tile = 270})), expected) <= 1e-14 * formula.variance);
  if (dimensions > 2) return;
  Ulv<double> factor = ulv(a, {.leaf = 40, .rank = 38});
  check_solves(factor, cloud, formula);
  const auto [value, error] = factor.log_determinant(1e-3);
  CHECK((std::abs(value - cholesky(a.dense()).log_determinant().get()) <= error + 1e-9 && error <= 1e-3));
}

TEST_CASE("the cores' exponential is right to its last bit or two, down to where it underflows") {
  Cloud cloud{{0}, 1};
  for (int k = 0; k < 255; ++k) cloud.coordinates.push_back(std::pow(1.1, k - 182.0));
  const Dense a = dense_of(kernel_at<double>(cloud, {Kernel::exponential, 1}).dense());
  for (Index i = 0; i < cloud.count(); ++i) {
    const long double right = std::exp(-static_cast<long double>(cloud.coordinates[i]));
    CHECK(std::abs(a(i, 0) - right) <= 4e-16 * right + 1e-307);
  }
}

TEST_CASE("each method names points that coincide and have no nugget") {
  const auto method = GENERATE(Method::automatic, Method::cholesky, Method::lu, Method::ulv, Method::cg);
  const auto a = kernel_at<double>(
      {{1, 2, 1, 5, 5}, 1}, {.kernel = Kernel::gaussian, .length = 1, .diagonals = {1, 0, 0, 0, 1e-18}});
  CHECK_FAILS(NumericalFailure, Solver<double>(tegula::Matrix<double>::kernel(a), {.method = method}),
              "rows 4 and 5 coincide");
}

TEMPLATE_TEST_CASE("an H² product meets its tolerance, in less memory for a looser one", "[kernels]", double,
                   ComplexDouble) {
  // No two are so close that a few rows would outweigh those that are compared.
  Cloud cloud = random_cloud(2100, 1, 6);
  for (Index k = 0; k < 2100; ++k)
    cloud.coordinates[k] = (cloud.coordinates[k] / 2 + static_cast<double>(k * 11 % 2100)) / 2100;
  const KernelFormula formula{complex_type<TestType> ? Kernel::helmholtz : Kernel::laplace, 0, 30, 1};
  const KernelMatrix<TestType> a = kernel_at<TestType>(cloud, formula);
  const Dense x = random_matrix(2100, 2, complex_type<TestType>, 1);
  const Dense old = random_matrix(2100, 2, complex_type<TestType>, 2);
  Index bytes = 0;
  for (const auto& [tolerance, beta] : {std::pair{1e-5, 0.0}, {1e-12, 0.5}}) {
    const H2Matrix<TestType> compressed(a, tolerance);
    CHECK(compressed.bytes() > std::exchange(bytes, compressed.bytes()));
    auto y = tiled<TestType>(shared_runtime(), old, {.tile = 700});
    multiply(2, compressed, tiled<TestType>(shared_runtime(), x, {}), beta, y);
    CHECK(kernel_residual(cloud, formula, x, combined(0.5, dense_of(y), -beta / 2, old), 7) <= tolerance);
  }
}

TEST_CASE("wrong points, kernels and options are refused") {
  Runtime& runtime = shared_runtime();
  Cloud cloud{{0, 1, 2, 3, 4, 5, 2, 3, -0.0, 1}, 2};
  CHECK_FAILS(InvalidInput, kernel_at<double>(cloud, {Kernel::yukawa, 1, 0, 9}), "rows 1 and 5 coincide");
  CHECK_FAILS(InvalidInput, kernel_at<double>(cloud, {Kernel::gaussian}), "length must be positive");
  CHECK_FAILS(InvalidInput, kernel_at<double>(cloud, {Kernel::helmholtz, 0, 1}), "needs a complex matrix");
  CHECK_FAILS(InvalidInput, kernel_at<double>({cloud.coordinates, 3}, exponential), "with 3 each");
  CHECK_FAILS(InvalidInput, kernel_at<double>({cloud.coordinates, 5}, {}), "1 to 3 coordinates");
  CHECK_FAILS(InvalidInput, ulv(kernel_at<double>({cloud.coordinates, 5}, exponential)),
              "up to 3 coordinates");
  CHECK_FAILS(InvalidInput, kernel_at<double>(cloud, {.kernel = Kernel::gaussian, .lengths = {1, 2, 3}}),
              "needs one or 2");
  CHECK_FAILS(InvalidInput, kernel_at<double>(cloud, {.kernel = Kernel::yukawa, .lengths = {1, 2}}),
              "only a covariance");
  CHECK_FAILS(InvalidInput, kernel_at<double>(cloud, {.variance = 0}), "variance must be positive");
  CHECK_FAILS(InvalidInput, kernel_at<double>(cloud, {.diagonals = {1, 2}}), "has 2 values, but there are 5");
  CHECK_FAILS(InvalidInput, kernel_at<double>({{45, 120}, 2}, {.lon_lat = true}), "latitude within ±90");
  CHECK_FAILS(InvalidInput, kernel_at<double>({{-180, 7, 3, 90, 180, 7}, 2}, {.lon_lat = true}),
              "rows 1 and 3 coincide");
  CHECK_FAILS(InvalidInput, kernel_at<double>({{1, 90, 3, 90}, 2}, {.lon_lat = true}),
              "rows 1 and 2 coincide");
  CHECK_FAILS(InvalidInput, kernel_at<double>({{}, 1}, exponential), "0 coordinates");
  CHECK_FAILS(InvalidInput, kernel_at<double>({{1, std::nan("")}, 1}, exponential), "row 2");
  const auto by_row = [](auto rows, auto columns, double* block, Index ld) {
    for (Index k = 0; k < std::ssize(columns); ++k) std::ranges::copy(rows, block + k * ld);
  };
  CHECK_FAILS(InvalidInput, KernelMatrix<double>(runtime, cloud.coordinates, 2, by_row), "transposed entry");
  if (runtime.ranks() > 1)
    CHECK_FAILS(InvalidInput, kernel_at<double>({{1.0 * runtime.rank()}, 1}, exponential),
                "different points");

  const KernelMatrix<double> a = kernel_at<double>(cloud, exponential);
  CHECK_FAILS(InvalidInput, ulv(a, {.leaf = 1}), "points in a leaf");
  CHECK_FAILS(InvalidInput, ulv(a, {.admissibility = -1}), "admissibility");
  auto b = TileMatrix<double>::generate(runtime, 5, 1,
                                        [](Index i, Index /*j*/) { return 1 / static_cast<double>(i); });
  auto longer = TileMatrix<double>::zeros(runtime, 6, 1);
  CHECK_FAILS(InvalidInput, ulv(a).solve(b), "not finite");
  CHECK_FAILS(InvalidInput, ulv(a).solve(longer), "there are 5 points");
}

TEST_CASE("an error in the user's kernel reaches the caller") {
  const auto throwing = [](auto rows, auto columns, double* block, Index ld) {
    if (std::ranges::find(columns, 98) != columns.end()) throw std::runtime_error("no such element");
    for (Index k = 0; k < std::ssize(columns); ++k) std::fill_n(block + k * ld, rows.size(), 1);
  };
  const KernelMatrix<double> a(shared_runtime(), random_cloud(100, 2, 8).coordinates, 2, throwing);
  CHECK_FAILS(TaskFailed, ulv(a, small_cells), "no such element");
}

}  // namespace tegula::test
