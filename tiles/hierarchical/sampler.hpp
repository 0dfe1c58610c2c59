#pragma once

#include "tiles/hierarchical/cluster_tree.hpp"

namespace tegula::detail {

/// Consecutive sites of a sampler's pool, which are sampled evenly.
struct Stratum {
  int first = 0;
  int count = 0;
  /// The weight of each.
  double density = 0;
  /// The part of a stride at which its samples start.
  double offset = 0;
  /// If it is one of the cell's neighbours: where its sites start among their candidates.
  int first_candidate = -1;
};

/// One of the cells that are nearest to a sampled one. Their sites are the candidates for its nearest
/// samples.
struct Neighbour {
  int first = 0;
  int first_candidate = 0;
  double squared_radius = 0;

  [[nodiscard]] TEGULA_ANYWHERE int place_of(int candidate) const {
    return first + candidate - first_candidate;
  }
};

struct SampledCell {
  Box box;
  /// Its part of the plan's lists. The densest stratum is first.
  int first_stratum = 0;
  int end_stratum = 0;
  int first_neighbour = 0;
  int end_neighbour = 0;
  int candidates = 0;

  [[nodiscard]] TEGULA_ANYWHERE const Neighbour& neighbour_with(int candidate, const Neighbour* all) const {
    const auto starts_earlier = [&](int k) { return all[k].first_candidate <= candidate; };
    return all[first_reaching(first_neighbour, end_neighbour, starts_earlier) - 1];
  }
};

/// Where a run of cells is to be sampled. It follows from the boxes alone.
struct SamplePlan {
  std::vector<SampledCell> cells;
  std::vector<Stratum> strata;
  std::vector<Neighbour> neighbours;
  /// For each cell, the place of each landmark in the pool, or −1 if it is near.
  std::vector<int> landmarks;
  int most_candidates = 1;
};

/// Plans, for each cell of a level, the points outside it whose interactions with it stand for all. Half are
/// the nearest, and the others thin out with the square of the distance.
class Sampler {
 public:
  /// `active` has equally many sites, or pads, for each cell. With `near_too` the near cells are sampled as
  /// well as those that are far from it or from an ancestor. `landmarks` are places in the tree that every
  /// cell samples, if it is far from them.
  Sampler(std::shared_ptr<const ClusterTree> tree, Partners partners, bool near_too, int level,
          std::span<const Site> active, std::vector<Index> landmarks = {});

  /// The active sites without their pads, and then the landmarks.
  [[nodiscard]] const std::vector<Site>& pool() const { return pool_; }
  /// Many threads may call it.
  [[nodiscard]] SamplePlan plan(const std::vector<int>& cells) const;

 private:
  /// A cell of this level or of one above.
  struct Region {
    double squared_gap = 0;
    int level = 0;
    int cell = 0;
  };

  /// Splits the nearest regions until some of this level's cells are first. Gives how many.
  Index outside(int cell, std::vector<Region>& regions) const;
  void add_to(SamplePlan& plan, int cell) const;

  std::shared_ptr<const ClusterTree> tree_;
  Partners partners_;
  bool near_too_;
  int level_;
  std::vector<Index> landmarks_;
  std::vector<Site> pool_;
  std::vector<int> starts_{0};
};

}  // namespace tegula::detail
