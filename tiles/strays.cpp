#include "tegula/tiles/strays.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <map>

namespace tegula::detail {
namespace {

constexpr int monomials = 10;
using Monomials = Eigen::Matrix<double, monomials, 1>;
using Moments = Eigen::Matrix<double, monomials, monomials>;
/// A leverage, as a multiple of the mean, and a place.
using Oddity = std::pair<double, Index>;

void keep_oddest(std::vector<Oddity>& found, Index count) {
  const auto end = found.begin() + std::min(count, std::ssize(found));
  std::ranges::partial_sort(found, end, std::greater{});
  found.erase(end, found.end());
}

// A point's leverage in a quadratic fit over its cell is near 1 if it alone is off a plane, a line or a
// sphere, however slightly, or is far from the rest. At the corners of an even cloud it is some five times
// the mean.
std::vector<Oddity> oddest_in(const ClusterTree& tree, int level, int cell) {
  constexpr double least_oddity = 10;
  constexpr Index most_in_a_cell = 8;
  // Less than this off, in squares, a point's row differs by about rounding.
  constexpr double flat = 1e-13;
  const Box& box = tree.box(level, cell);
  const std::span<const Site> sites = tree.sites_in(level, cell);
  if (box.radius() == 0) return {};
  const auto monomials_at = [&, scale = 1 / std::sqrt(box.radius())](const Site& site) {
    const auto centred = [&](double value, int axis) {
      return (value - (box.low[axis] + box.high[axis]) / 2) * scale;
    };
    const double x = centred(site.x, 0);
    const double y = centred(site.y, 1);
    const double z = centred(site.z, 2);
    return Monomials{1, x, y, z, x * x, y * y, z * z, x * y, y * z, z * x};
  };
  const auto count = static_cast<double>(sites.size());
  Moments moments = flat * count * Moments::Identity();
  for (const Site& site : sites) {
    const Monomials terms = monomials_at(site);
    moments.noalias() += terms * terms.transpose();
  }
  const Eigen::LLT<Moments> factor(moments);
  if (factor.info() != Eigen::Success) return {};
  Moments whitening = Moments::Identity();
  for (int j = 0; j < monomials; ++j) factor.matrixL().solveInPlace(whitening.col(j));
  std::vector<Oddity> found;
  for (Index place = tree.start(level, cell); const Site& site : sites) {
    const double oddity = whitening.lazyProduct(monomials_at(site)).squaredNorm() * count / monomials;
    if (oddity > least_oddity) found.emplace_back(oddity, place);
    ++place;
  }
  keep_oddest(found, most_in_a_cell);
  return found;
}

}  // namespace

std::vector<Index> strays_in(const ClusterTree& tree) {
  constexpr Index most_strays = 1000;
  // A group that fills a cell is one stray among many a few levels up.
  constexpr int levels_apart = 3;
  std::map<Index, double> oddities;
  for (int level = tree.depth(); level > -levels_apart; level -= levels_apart) {
    for (int cell = 0; cell < ClusterTree::cells_on(std::max(level, 0)); ++cell) {
      for (const auto& [oddity, place] : oddest_in(tree, std::max(level, 0), cell))
        oddities[place] = std::max(oddities[place], oddity);
    }
  }
  std::vector<Oddity> found;
  found.reserve(oddities.size());
  for (const auto& [place, oddity] : oddities) found.emplace_back(oddity, place);
  keep_oddest(found, most_strays);
  std::vector<Index> places(found.size());
  std::ranges::transform(found, places.begin(), &Oddity::second);
  return places;
}

}  // namespace tegula::detail
