#include "tests/support/kernels.hpp"

#include <array>
#include <numbers>
#include <random>

namespace tegula::test {

Cloud random_cloud(Index count, int dimensions, unsigned seed) {
  std::mt19937 random(seed);
  Cloud cloud{std::vector<double>(count * dimensions), dimensions};
  for (double& coordinate : cloud.coordinates) coordinate = std::uniform_real_distribution()(random);
  return cloud;
}

Cloud cloud_of(Spread spread, Index count, int dimensions, unsigned seed) {
  Cloud cloud = random_cloud(count, dimensions, seed);
  const auto side = static_cast<Index>(std::ceil(std::pow(count, 1.0 / dimensions)));
  const std::vector<double> centres = random_cloud(5, dimensions, seed + 1).coordinates;
  for (Index k = 0; k < std::ssize(cloud.coordinates); ++k) {
    double& coordinate = cloud.coordinates[k];
    const Index point = k / dimensions;
    if (spread == Spread::clustered)
      coordinate = centres[k % std::ssize(centres)] + 0.2 * std::pow(2 * coordinate - 1, 3);
    if (spread == Spread::gridded)
      coordinate = static_cast<double>(point / std::lround(std::pow(side, k % dimensions)) % side) /
                   static_cast<double>(side);
  }
  return cloud;
}

std::vector<detail::Site> sites_of(const Cloud& cloud) {
  std::vector<detail::Site> sites;
  for (Index row = 0; row < cloud.count(); ++row) {
    std::array<double, 3> place{};
    std::copy_n(&cloud.coordinates[row * cloud.dimensions], cloud.dimensions, place.begin());
    sites.push_back({place[0], place[1], place[2], row, 2 + place[0]});
  }
  return sites;
}

Exact kernel_entry(const Cloud& cloud, const KernelFormula& formula, Index i, Index j) {
  const double* one = &cloud.coordinates[i * cloud.dimensions];
  const double* other = &cloud.coordinates[j * cloud.dimensions];
  const auto length = [&](int k) -> long double {
    return !has_length(formula.kernel) ? 1 : formula.lengths.empty() ? formula.length : formula.lengths[k];
  };
  // In lengths.
  long double square = 0;
  if (formula.lon_lat) {
    constexpr long double radians = std::numbers::pi_v<long double> / 180;
    const auto haversine = [&](int axis) {
      return std::pow(std::sin((one[axis] * radians - other[axis] * radians) / 2), 2);
    };
    square = std::pow(2 * formula.radius / length(0), 2) *
             (haversine(1) + std::cos(one[1] * radians) * std::cos(other[1] * radians) * haversine(0));
  }
  for (int axis = formula.lon_lat ? 2 : 0; axis < cloud.dimensions; ++axis) {
    const long double apart =
        (static_cast<long double>(one[axis]) - other[axis]) / length(axis - (formula.lon_lat ? 1 : 0));
    square += apart * apart;
  }
  const long double r = std::sqrt(square);
  const long double three = std::sqrt(3.0L) * r;
  const long double five = std::sqrt(5.0L) * r;
  const auto of_distance = [&]() -> Exact {
    switch (formula.kernel) {
      case Kernel::laplace:
        return i == j ? 0 : 1 / r;
      case Kernel::yukawa:
        return i == j ? 0 : std::exp(-r) / (r * formula.length);
      case Kernel::helmholtz:
        return i == j ? 0 : std::polar(1 / r, formula.wavenumber * r);
      case Kernel::exponential:
        return std::exp(-r);
      case Kernel::gaussian:
        return std::exp(-square / 2);
      case Kernel::matern32:
        return (1 + three) * std::exp(-three);
      default:
        return (1 + five + five * five / 3) * std::exp(-five);
    }
  };
  const long double nugget =
      i == j ? formula.diagonal + (i < std::ssize(formula.diagonals) ? formula.diagonals[i] : 0) : 0;
  return nugget + static_cast<long double>(formula.variance) * of_distance();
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
