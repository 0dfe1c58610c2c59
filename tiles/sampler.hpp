#pragma once

#include "tegula/tiles/cluster_tree.hpp"

namespace tegula::detail {

/// Chooses, for each cell of a level, the points outside it whose interactions with it stand for all. Half
/// are the nearest, and the others thin out with the square of the distance.
class Sampler {
 public:
  /// `active` has equally many sites, or pads, for each cell. With `near_too` the near cells are sampled as
  /// well as those that are far from it or from an ancestor. `landmarks` are places in the tree that every
  /// cell samples, if it is far from them.
  Sampler(std::shared_ptr<const ClusterTree> tree, Partners partners, bool near_too, int level,
          std::span<const Site> active, std::vector<Index> landmarks = {});

  /// Leaves pads where there are too few. Many threads may call it.
  void draw(int cell, std::span<Site> samples) const;

 private:
  /// A cell of this level or of one above.
  struct Region {
    double gap = 0;
    int level = 0;
    int cell = 0;
  };
  struct Stratum {
    std::span<const Site> sites;
    /// The weight of each.
    double density = 0;
  };

  [[nodiscard]] std::span<const Site> active_in(const Region& region) const;
  /// Splits the nearest regions until some of this level's cells are first. Gives how many.
  Index outside(int cell, std::vector<Region>& regions) const;
  static void thin_out(std::vector<Stratum> strata, std::span<Site> samples, int seed);

  std::shared_ptr<const ClusterTree> tree_;
  Partners partners_;
  bool near_too_;
  int level_;
  std::vector<Index> landmarks_;
  std::vector<Site> active_;
  std::vector<Index> starts_{0};
};

}  // namespace tegula::detail
