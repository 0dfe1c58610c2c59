#include "tiles/hierarchical/sampler.hpp"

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
  pool_.reserve(active.size() + landmarks_.size());
  for (const std::size_t each = active.size() >> level; !active.empty(); active = active.subspan(each)) {
    std::ranges::copy_if(active.first(each), std::back_inserter(pool_),
                         [](const Site& site) { return site.row >= 0; });
    starts_.push_back(static_cast<int>(pool_.size()));
  }
  for (const Index place : landmarks_) pool_.push_back(tree_->sites()[place]);
}

Index Sampler::outside(int cell, std::vector<Region>& regions) const {
  constexpr Index nearest_cells = 16;
  // Among regions that touch the cell, the smaller go first, so that few are split.
  const auto is_later = [](const Region& one, const Region& other) {
    return std::tie(one.squared_gap, other.level) > std::tie(other.squared_gap, one.level);
  };
  std::priority_queue<Region, std::vector<Region>, decltype(is_later)> queue(is_later);
  const auto offer = [&](int level, int other) {
    queue.push({tree_->box(level_, cell).squared_gap(tree_->box(level, other)), level, other});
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

void Sampler::add_to(SamplePlan& plan, int cell) const {
  const std::span<const int> near = (*partners_.near[level_])[cell];
  for (int in_pool = starts_.back(); const Index place : landmarks_) {
    const bool is_near = std::ranges::find(near, tree_->cell_at(level_, place)) != near.end();
    plan.landmarks.push_back(is_near ? -1 : in_pool);
    ++in_pool;
  }
  std::vector<Region> regions;
  const Index neighbours = outside(cell, regions);

  // Lengths are kept above a part of the root's, so that no weight overflows.
  const double whole = std::max(tree_->box(0, 0).squared_radius(), 1e-200);
  const auto squared_radius = [&](int level, int other) {
    return std::max(tree_->box(level, other).squared_radius(), 1e-40 * whole);
  };
  const double own = squared_radius(level_, cell);
  std::vector<Stratum> strata;
  int candidates = 0;
  for (const auto& [squared_gap, level, other] : regions) {
    const int down = level_ - level;
    const int first = starts_[other << down];
    const double others = squared_radius(level, other);
    const double distance = std::sqrt(squared_gap) + std::sqrt(own) + std::sqrt(others) / 2;
    // Where points are sparser than in the cell, each says more.
    const double sparser = std::max(1.0, others / own / (1 << down));
    strata.push_back({first, starts_[(other + 1) << down] - first, sparser * (whole / distance / distance)});
    if (std::ssize(strata) > neighbours) continue;
    plan.neighbours.push_back({first, strata.back().first_candidate = candidates, others});
    candidates += strata.back().count;
  }
  std::ranges::stable_sort(strata, std::greater{}, &Stratum::density);
  for (int k = 0; Stratum & stratum : strata) stratum.offset = std::fmod(std::numbers::phi * (cell + k++), 1);

  const auto first_stratum = static_cast<int>(plan.strata.size());
  const auto end_neighbour = static_cast<int>(plan.neighbours.size());
  std::ranges::copy(strata, std::back_inserter(plan.strata));
  plan.cells.push_back({tree_->box(level_, cell), first_stratum, static_cast<int>(plan.strata.size()),
                        end_neighbour - static_cast<int>(neighbours), end_neighbour, candidates});
  plan.most_candidates = std::max(plan.most_candidates, candidates);
}

SamplePlan Sampler::plan(const std::vector<int>& cells) const {
  SamplePlan plan;
  for (const int cell : cells) add_to(plan, cell);
  return plan;
}

}  // namespace tegula::detail
