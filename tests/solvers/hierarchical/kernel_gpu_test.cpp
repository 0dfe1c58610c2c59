#include "tests/solvers/hierarchical/kernel_checks.hpp"
#include "tests/support/hardware.hpp"

namespace tegula::test {

TEST_CASE("past the exact check, a GPU finds x, the log-determinant and products at new points", "[.gpu]") {
  // On a line, this covariance is a Markov chain's.
  constexpr Index n = 270000;
  Cloud cloud = random_cloud(n, 1, 1);
  for (Index k = 0; k < n; ++k) cloud.coordinates[k] += 2.0 * static_cast<double>(k);
  const KernelFormula formula{Kernel::exponential, 40};
  double logarithm = 0;
  for (Index k = 1; k < n; ++k)
    logarithm += std::log(-std::expm1((cloud.coordinates[k - 1] - cloud.coordinates[k]) / 20));
  const KernelMatrix<double> a = kernel_at<double>(cloud, formula);
  std::vector<double> x;
  const Report report = solve_for_ones(tegula::Matrix<double>::kernel(a), x, {.with_log_determinant = true});
  CHECK((report.checked_rows < n && report.digits >= 6));
  CHECK(std::abs(report.log_determinant.value_or(0) - logarithm) <= report.log_determinant_error + 1e-6);
  const std::vector<double> sums = a.product_at(cloud.coordinates, x);
  const std::span<const double> last = std::span(cloud.coordinates).last(1);
  CHECK(std::abs(sums.back() / a.product_at(last, x).at(0) - 1) < 1e-7);
}

TEST_CASE("many points on the GPU", "[.gpu]") {
  const Cloud cloud = random_cloud(20001, 2, 10);
  const auto check = [&]<class T>(T /*type*/, const KernelFormula& formula, double admissibility) {
    const Dense b = random_matrix(cloud.count(), 2, complex_type<T>, 5);
    auto x = tiled<T>(shared_runtime(), b, {});
    CHECK(ulv(kernel_at<T>(cloud, formula), {.admissibility = admissibility}).solve(x, {}).iterations <= 12);
    CHECK(kernel_residual(cloud, formula, dense_of(x), b, 200) <= 2e-8);
  };
  check(0.0, exponential, 0);
  check(ComplexDouble{}, {Kernel::helmholtz, 0, 10, 2000}, 1);
}

}  // namespace tegula::test
