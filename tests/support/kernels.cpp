#include "tests/support/kernels.hpp"

#include <random>

namespace tegula::test {

Cloud random_cloud(Index count, int dimensions, unsigned seed) {
  std::mt19937 random(seed);
  Cloud cloud{std::vector<double>(count * dimensions), dimensions};
  for (double& coordinate : cloud.coordinates) coordinate = std::uniform_real_distribution()(random);
  return cloud;
}

Exact kernel_entry(const Cloud& cloud, const KernelFormula& formula, Index i, Index j) {
  long double square = 0;
  for (int axis = 0; axis < cloud.dimensions; ++axis) {
    const long double difference = static_cast<long double>(cloud.coordinates[i * cloud.dimensions + axis]) -
                                   cloud.coordinates[j * cloud.dimensions + axis];
    square += difference * difference;
  }
  const long double r = std::sqrt(square);
  const long double nugget = i == j ? formula.diagonal : 0;
  const long double three = std::sqrt(3.0L) * r / formula.length;
  const long double five = std::sqrt(5.0L) * r / formula.length;
  switch (formula.kernel) {
    case Kernel::laplace:
      return i == j ? nugget : 1 / r;
    case Kernel::yukawa:
      return i == j ? nugget : std::exp(-r / formula.length) / r;
    case Kernel::helmholtz:
      return i == j ? nugget : std::polar(1 / r, formula.wavenumber * r);
    case Kernel::exponential:
      return nugget + std::exp(-r / formula.length);
    case Kernel::gaussian:
      return nugget + std::exp(-square / (2.0L * formula.length * formula.length));
    case Kernel::matern32:
      return nugget + (1 + three) * std::exp(-three);
    default:
      return nugget + (1 + five + five * five / 3) * std::exp(-five);
  }
}

Dense kernel_matrix(const Cloud& cloud, const KernelFormula& formula) {
  Dense a(cloud.count(), cloud.count());
  for (Index j = 0; j < a.columns(); ++j) {
    for (Index i = j; i < a.rows(); ++i) a(i, j) = a(j, i) = kernel_entry(cloud, formula, i, j);
  }
  return a;
}

double kernel_residual(const Cloud& cloud, const KernelFormula& formula, const Dense& x, const Dense& b,
                       Index stride) {
  std::vector<long double> of_r(b.columns());
  std::vector<long double> of_b(b.columns());
  for (Index i = 0; i < b.rows(); i += stride) {
    Dense row(1, x.rows());
    for (Index j = 0; j < x.rows(); ++j) row(0, j) = kernel_entry(cloud, formula, i, j);
    const Dense sums = row * x;
    for (Index c = 0; c < b.columns(); ++c) {
      of_r[c] += std::norm(b(i, c) - sums(0, c));
      of_b[c] += std::norm(b(i, c));
    }
  }
  double worst = 0;
  for (Index c = 0; c < b.columns(); ++c) {
    const auto own = static_cast<double>(of_r[c] == 0 ? 0 : std::sqrt(of_r[c] / of_b[c]));
    worst = std::isnan(own) ? HUGE_VAL : std::max(worst, own);
  }
  return worst;
}

}  // namespace tegula::test
