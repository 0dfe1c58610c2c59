#include "tegula/tiles/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <queue>
#include <tuple>

namespace tegula::detail {

Sampler::Sampler(std::shared_ptr<const ClusterTree> tree, Partners partners, bool near_too, int level,
                 std::span<const Site> active, std::vector<Index> landmarks)
    : tree_(std::move(tree)),
      partners_(std::move(partners)),
      near_too_(near_too),
      level_(level),
      landmarks_(std::move(landmarks)) {
  for (const std::size_t each = active.size() >> level; !active.empty(); active = active.subspan(each)) {
    std::ranges::copy_if(active.first(each), std::back_inserter(active_),
                         [](const Site& site) { return site.row >= 0; });
    starts_.push_back(std::ssize(active_));
  }
}

std::span<const Site> Sampler::active_in(const Region& region) const {
  const int down = level_ - region.level;
  return {active_.begin() + starts_[region.cell << down],
          active_.begin() + starts_[(region.cell + 1) << down]};
}

Index Sampler::outside(int cell, std::vector<Region>& regions) const {
  constexpr Index nearest_cells = 16;
  // Among regions that touch the cell, the smaller go first, so that few are split.
  const auto is_later = [](const Region& one, const Region& other) {
    return std::tie(one.gap, other.level) > std::tie(other.gap, one.level);
  };
  std::priority_queue<Region, std::vector<Region>, decltype(is_later)> queue(is_later);
  const auto offer = [&](int level, int other) {
    queue.push({tree_->box(level_, cell).gap(tree_->box(level, other)), level, other});
  };
  for (int level = 0; level <= level_; ++level) {
    for (const int other : (*partners_.far[level])[cell >> (level_ - level)]) offer(level, other);
  }
  if (near_too_) {
    for (const int other : (*partners_.near[level_])[cell].subspan(1)) offer(level_, other);
  }
  while (!queue.empty() && std::ssize(regions) < nearest_cells) {
    const Region nearest = queue.top();
    queue.pop();
    if (nearest.level == level_) {
      regions.push_back(nearest);
    } else {
      for (const int child : {2 * nearest.cell, 2 * nearest.cell + 1}) offer(nearest.level + 1, child);
    }
  }
  const Index nearest = std::ssize(regions);
  for (; !queue.empty(); queue.pop()) regions.push_back(queue.top());
  return nearest;
}

// The densest go first, so that what they cannot supply falls to the others. Equal strides spread the samples
// over each, since its sites are in the tree's order.
void Sampler::thin_out(std::vector<Stratum> strata, std::span<Site> samples, int seed) {
  std::ranges::stable_sort(strata, std::greater{}, &Stratum::density);
  std::vector<double> weight_from(strata.size() + 1);
  Index available = 0;
  for (Index k = std::ssize(strata) - 1; k >= 0; --k) {
    weight_from[k] = weight_from[k + 1] + strata[k].density * static_cast<double>(strata[k].sites.size());
    available += std::ssize(strata[k].sites);
  }
  for (std::size_t k = 0; k < strata.size(); ++k) {
    const auto& [sites, density] = strata[k];
    if (sites.empty()) continue;
    const auto count = static_cast<double>(sites.size());
    const Index wanted = std::ssize(samples);
    available -= std::ssize(sites);
    // Each later one is to get a sample, however far it is.
    const Index share =
        std::min(std::lround(static_cast<double>(wanted) * (density * count / weight_from[k])),
                 wanted - std::ssize(strata) + 1 + static_cast<Index>(k));
    const Index quota =
        std::min({std::max({share, Index{1}, wanted - available}), std::ssize(sites), wanted});
    const double offset = std::fmod(std::numbers::phi * (seed + static_cast<double>(k)), 1);
    for (Index s = 0; s < quota; ++s)
      samples[s] = sites[(s * std::ssize(sites) + static_cast<Index>(offset * count)) / quota];
    samples = samples.subspan(quota);
  }
}

void Sampler::draw(int cell, std::span<Site> samples) const {
  std::ranges::fill(samples, Site{});
  const std::span<const int> near = (*partners_.near[level_])[cell];
  for (const Index place : landmarks_) {
    if (std::ranges::find(near, tree_->cell_at(level_, place)) != near.end()) continue;
    samples[0] = tree_->sites()[place];
    samples = samples.subspan(1);
  }
  const Box& box = tree_->box(level_, cell);
  std::vector<Region> regions;
  const Index nearest_cells = outside(cell, regions);

  // Lengths are kept above a part of the root's, so that no weight overflows.
  const double whole = std::max(tree_->box(0, 0).radius(), 1e-200);
  const auto radius_of = [&](int level, int other) {
    return std::max(tree_->box(level, other).radius(), 1e-40 * whole);
  };
  // Nearness goes by each neighbour's own size, or a dense one would take all samples from the sparse ones.
  std::vector<std::pair<double, Index>> candidates;
  for (const Region& region : std::span(regions).first(nearest_cells)) {
    const double radius = radius_of(level_, region.cell);
    for (const Site& site : active_in(region))
      candidates.emplace_back(box.gap({site.place(), site.place()}) / radius, std::ssize(candidates));
  }
  const Index nearest = std::min(std::ssize(candidates), std::ssize(samples) / 2);
  std::ranges::nth_element(candidates, candidates.begin() + nearest);
  std::vector<char> is_taken(candidates.size());
  for (const auto& [gap, place] : std::span(candidates).first(nearest)) is_taken[place] = 1;

  std::vector<std::vector<Site>> rests(nearest_cells);
  std::vector<Stratum> strata;
  auto taken = is_taken.begin();
  auto next = samples.begin();
  for (Index k = 0; k < std::ssize(regions); ++k) {
    std::span<const Site> sites = active_in(regions[k]);
    if (k < nearest_cells) {
      for (const Site& site : sites) *taken++ != 0 ? void(*next++ = site) : rests[k].push_back(site);
      sites = rests[k];
    }
    const auto [gap, level, other] = regions[k];
    const double distance =
        std::sqrt(gap) + std::sqrt(radius_of(level_, cell)) + std::sqrt(radius_of(level, other)) / 2;
    // Where points are sparser than in the cell, each says more.
    const double sparser = radius_of(level, other) / radius_of(level_, cell) / (1 << (level_ - level));
    strata.push_back({sites, std::max(1.0, sparser) * (whole / distance / distance)});
  }
  thin_out(std::move(strata), samples.subspan(nearest), cell);
}

}  // namespace tegula::detail
