#pragma once

#include "codelets/hierarchical/batched.hpp"
#include "solvers/hierarchical/clustered.hpp"

namespace tegula::detail {

/// The leaves' points or, above those, the skeletons of a level. Each cell has equally many, with pads.
template <class T>
struct Tier {
  int level = 0;
  CellArrays<Site> sites;
  /// Interpolates a cell's active points, those of its `parts` in the tier below, from its skeleton.
  CellArrays<T> z = {};
  int parts = 0;

  [[nodiscard]] int size() const { return sites.layout().rows; }
  [[nodiscard]] const Runs& runs() const { return sites.layout().runs; }
};

/// What bases are to do.
struct Compression {
  /// The level nearest to the root that gets any.
  int top = 1;
  /// Whether they serve near cells too.
  bool near_too = false;
  Cutoff cutoff;
  /// The samples of a cell with m active points.
  std::function<int(int m)> samples;
  /// The most points that a cell keeps, by its height above the leaves.
  std::function<double(int height)> most_kept = nullptr;
  /// Places in the tree that far cells sample as well.
  std::vector<Index> landmarks = {};
};

/// From the points up. It waits for each level, whose skeletons are the next one's candidates and samples.
template <class T>
std::vector<Tier<T>> nested_bases(const Clustered<T>& a, const Partners& partners,
                                  const Compression& compression);

/// Each level's, from the leaves up.
template <class T>
std::vector<Index> ranks_of(const std::vector<Tier<T>>& tiers) {
  std::vector<Index> ranks;
  for (const Tier<T>& tier : std::span(tiers).subspan(1)) ranks.push_back(tier.size());
  return ranks;
}

}  // namespace tegula::detail
