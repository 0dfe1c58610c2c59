// Gaussian processes and products at new points, against their definitions in long double.

#include <numbers>

#include "core/base/internals.hpp"
#include "solvers/hierarchical/cross_product.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/general.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/kernels.hpp"

namespace tegula::test {
namespace {

long double inner(const Dense& x, const Dense& y) {
  Exact sum = 0;
  for (Index k = 0; k < x.rows() * x.columns(); ++k)
    sum += x(k % x.rows(), k / x.rows()) * y(k % x.rows(), k / x.rows());
  return sum.real();
}

long double likelihood_by_definition(const Cloud& cloud, const KernelFormula& formula, const Dense& y) {
  const Eliminated a(kernel_matrix(cloud, formula));
  return -(inner(y, a.inverse() * y) +
           static_cast<long double>(y.columns()) *
               (a.log_determinant() + static_cast<long double>(y.rows()) * std::log(2 * std::numbers::pi))) /
         2;
}

/// With a column for each new point.
Dense between(Cloud cloud, const KernelFormula& formula, const std::vector<double>& others) {
  const Index n = cloud.count();
  cloud.coordinates.insert(cloud.coordinates.end(), others.begin(), others.end());
  Dense k(n, cloud.count() - n);
  for (Index j = 0; j < k.columns(); ++j) {
    for (Index i = 0; i < n; ++i) k(i, j) = kernel_entry(cloud, formula, i, n + j);
  }
  return k;
}

/// As `product_at`, but from far fewer points on.
template <class T>
std::vector<T> compressed_product(const Cloud& cloud, const KernelFormula& formula,
                                  const std::vector<double>& others, const Dense& x) {
  const KernelMatrix<T> a(shared_runtime(), cloud.coordinates, 1, formula);
  const detail::KernelSource<T>& source = *detail::Internals::storage(a);
  return detail::cross_product(source, source.extended_by(others), array_of<T>(x, cloud.count()), 1e-8, 1000);
}

}  // namespace

TEST_CASE("a Gaussian process has its likelihood, gradient and predictions, by either factor", "[kernels]") {
  const auto [kernel, dimensions, lengths, lon_lat] =
      GENERATE(table<Kernel, int, std::size_t, bool>({{Kernel::exponential, 2, 2, false},
                                                      {Kernel::gaussian, 1, 0, false},
                                                      {Kernel::matern32, 3, 3, false},
                                                      {Kernel::matern52, 2, 0, true},
                                                      {Kernel::exponential, 4, 3, true},
                                                      {Kernel::matern52, 5, 0, false}}));
  CAPTURE(kernel, dimensions);
  constexpr Index n = 70;
  Cloud cloud = random_cloud(n, dimensions, 1);
  std::copy_n(cloud.coordinates.begin(), dimensions, cloud.coordinates.end() - dimensions);
  KernelFormula formula{kernel, 0.3, 0, 0.02, 1.7, {}, random_cloud(n, 1, 2).coordinates, lon_lat, 60};
  for (std::size_t k = 0; k < lengths; ++k) formula.lengths.push_back(0.2 + 0.15 * static_cast<double>(k));
  const Dense y = random_matrix(n, 2, false, 3);
  const auto by_differences = [&](double& parameter) {
    const double value = parameter;
    parameter = value * (1 + 1e-4);
    const long double above = likelihood_by_definition(cloud, formula, y);
    parameter = value * (1 - 1e-4);
    const long double below = likelihood_by_definition(cloud, formula, y);
    parameter = value;
    return (above - below) / (2e-4 * value);
  };
  std::vector<long double> derivatives;
  for (double& length : lengths == 0 ? std::span(&formula.length, 1) : std::span(formula.lengths))
    derivatives.push_back(by_differences(length));
  derivatives.insert(derivatives.end(), {by_differences(formula.variance), by_differences(formula.diagonal)});

  std::vector<double> others = random_cloud(37, dimensions, 4).coordinates;
  std::copy_n(cloud.coordinates.begin(), dimensions, others.begin());
  const Dense k = between(cloud, formula, others);
  const Dense solved = Eliminated(kernel_matrix(cloud, formula)).inverse() * k;
  const Dense explained = applied(Op::transpose, k) * solved;
  const KernelMatrix<double> a(shared_runtime(), cloud.coordinates, dimensions, formula);

  for (const bool is_dense : {true, false}) {
    if (!is_dense && dimensions > 3) break;
    CAPTURE(is_dense);
    GaussianProcess process(
        a, array_of<double>(y, n),
        is_dense ? SolveOptions{.tile = 16} : SolveOptions{.method = Method::ulv, .ulv = UlvOptions{12, 6}});
    const auto [value, error] = process.log_likelihood();
    CHECK(std::abs(value - likelihood_by_definition(cloud, formula, y)) <= error + 1e-10);
    CHECK(error <= (is_dense ? 1e-7 : 0.11));
    LikelihoodGradient gradient = process.gradient();
    gradient.lengths.insert(gradient.lengths.end(), {gradient.variance, gradient.diagonal});
    REQUIRE(gradient.lengths.size() == derivatives.size());
    for (std::size_t p = 0; p < derivatives.size(); ++p) {
      CAPTURE(p);
      CHECK(std::abs(gradient.lengths[p].value - derivatives[p]) <=
            gradient.lengths[p].error + 1e-6 * (1 + std::abs(derivatives[p])));
      CHECK(gradient.lengths[p].error <= (is_dense ? 1e-6 : 20));
    }
    CHECK(distance(dense_of(process.means(others), 37, 2, 37), applied(Op::transpose, solved) * y) <
          (is_dense ? 1e-12 : 1e-6));
    const std::vector<double> errors = process.standard_errors(others);
    for (Index j = 0; j < 37; ++j)
      CHECK(std::abs(errors.at(j) - std::sqrt(formula.variance - explained(j, j).real())) <
            (is_dense ? 1e-12 : 1e-6));
    CHECK((process.means({}).empty() && process.standard_errors({}).empty()));
    CHECK(process.report().method == (is_dense ? Method::cholesky : Method::ulv));
  }
}

TEST_CASE("a dense process's errors cover its rounding, where the nugget is tiny") {
  const auto [n, nugget] = GENERATE(table<Index, double>({{100, 1e-10}, {100, 1e-6}, {13, 0}}));
  CAPTURE(n, nugget);
  const Cloud cloud = cloud_of(Spread::gridded, n, 1, 1);
  const KernelFormula formula{Kernel::gaussian, 0.2, 0, nugget};
  const Dense y = random_matrix(n, 1, false, 2);
  GaussianProcess process({shared_runtime(), cloud.coordinates, 1, formula}, array_of<double>(y, n));
  const auto [value, error] = process.log_likelihood();
  CHECK(std::abs(value - likelihood_by_definition(cloud, formula, y)) <= error);
  CHECK(error <= 1e-3 * std::abs(value));
  const Dense inverse = Eliminated(kernel_matrix(cloud, formula)).inverse();
  long double by_nugget = inner(inverse * y, inverse * y);
  for (Index i = 0; i < n; ++i) by_nugget -= inverse(i, i).real();
  const Estimate found = process.gradient().diagonal;
  CHECK(std::abs(found.value - by_nugget / 2) <= found.error);
}

TEST_CASE("standard errors as small as a tiny nugget's root keep their digits under ULV", "[kernels][long]") {
  constexpr Index n = 3000;
  const KernelMatrix<double> a(shared_runtime(), random_cloud(n, 2, 1).coordinates, 2,
                               {Kernel::matern52, 1, 0, 1e-10});
  const std::vector<double> others = random_cloud(5, 2, 2).coordinates;
  const auto errors_by = [&](Method method) {
    return GaussianProcess(a, std::vector<double>(n, 1), {.method = method}).standard_errors(others);
  };
  const std::vector<double> dense = errors_by(Method::cholesky);
  const std::vector<double> compressed = errors_by(Method::ulv);
  for (std::size_t j = 0; j < dense.size(); ++j) CHECK(std::abs(compressed.at(j) / dense[j] - 1) < 1e-3);
}

TEST_CASE("without a nugget a process passes through its observations, with no error") {
  const Cloud cloud = random_cloud(50, 2, 1);
  const std::vector<double> y = random_cloud(50, 1, 2).coordinates;
  GaussianProcess process({shared_runtime(), cloud.coordinates, 2, {Kernel::matern32, 0.2}}, y);
  CHECK(distance(dense_of(process.means(cloud.coordinates), 50, 1, 50), dense_of(y, 50, 1, 50)) < 1e-11);
  CHECK(std::ranges::max(process.standard_errors(cloud.coordinates)) < 1e-7);
}

TEST_CASE("a process and a product refuse what they cannot take") {
  const std::vector<double> points{0, 1, 2};
  const auto at = [&](const KernelFormula& formula) {
    return KernelMatrix<double>(shared_runtime(), points, 1, formula);
  };
  const KernelMatrix<double> a = at({Kernel::gaussian, 1});
  CHECK_FAILS(InvalidInput, GaussianProcess(at({.diagonal = 9}), points), "needs an exponential");
  CHECK_FAILS(InvalidInput, GaussianProcess(at({Kernel::gaussian, 1, 0, -0.1}), points), "nothing negative");
  CHECK_FAILS(InvalidInput, GaussianProcess(a, points, {.method = Method::lu}), "Cholesky or ULV");
  CHECK_FAILS(InvalidInput, GaussianProcess(a, {}), "no observations");
  CHECK_FAILS(InvalidInput, GaussianProcess(a, {1, 2}), "y");
  CHECK_FAILS(InvalidInput, static_cast<void>(GaussianProcess(a, points).means(std::vector{1.0, HUGE_VAL})),
              "new point in row 2");
  CHECK_FAILS(InvalidInput, static_cast<void>(a.product_at(points, {1, 2})), "not columns for 3 points");
  CHECK_FAILS(InvalidInput, static_cast<void>(at({}).product_at(std::vector{0.5, 2.0}, points)),
              "new point in row 2 is infinite");
}

TEST_CASE("a large product holds in the kernel's tail, and beside points that nearly coincide",
          "[kernels][long]") {
  constexpr Index n = 17000;
  const auto [kernel, gap] = GENERATE(
      table<Kernel, double>({{Kernel::gaussian, 0.3}, {Kernel::gaussian, 1.4}, {Kernel::laplace, -1}}));
  CAPTURE(kernel, gap);
  Cloud cloud = random_cloud(n, 1, 1);
  cloud.coordinates[1] = cloud.coordinates[0] + 1e-15;
  std::vector<double> others = random_cloud(n, 1, 2).coordinates;
  std::ranges::sort(others);
  for (double& coordinate : others) coordinate += 1 + gap;
  const KernelFormula formula{kernel, 0.2};
  const Dense x = random_matrix(n, 1, false, 3);
  const std::vector<double> y = compressed_product<double>(cloud, formula, others, x);
  const Dense right =
      applied(Op::transpose, between(cloud, formula, {others.begin(), others.begin() + 9})) * x;
  CHECK(distance(dense_of(y, 9, 1, n), right) <= 1e-8 * norm_of(dense_of(y, n, 1, n), Norm::frobenius));
}

TEMPLATE_TEST_CASE("a product at new points is the kernel's, also where both sets are compressed",
                   "[kernels][long]", double, ComplexDouble) {
  using T = TestType;
  const Index n = complex_type<T> ? 300 : GENERATE(300, 17000);
  const Cloud cloud = random_cloud(n, 1, 1);
  const std::vector<double> others = random_cloud(n + 5, 1, 2).coordinates;
  const KernelFormula formula{complex_type<T> ? Kernel::helmholtz : Kernel::matern32, 0.1, 3, 5, 2};
  const Dense x = random_matrix(n, 2, complex_type<T>, 3);
  const std::vector<T> y = compressed_product<T>(cloud, formula, others, x);
  REQUIRE(std::ssize(y) == 2 * (n + 5));
  const Dense right = applied(Op::transpose, between(cloud, formula, {others.end() - 9, others.end()})) * x;
  CHECK(distance(dense_of(std::vector(y.begin() + n - 4, y.end()), 9, 2, n + 5), right) <=
        1e-8 * norm_of(right, Norm::max));
}

}  // namespace tegula::test
