#pragma once

#include "tiles/hierarchical/cell_arrays.hpp"

namespace tegula::detail {

struct BuiltTree {
  std::shared_ptr<const ClusterTree> tree;
  /// The places in it of up to a thousand points that lie off the line, surface or crowd of the others around
  /// them, the furthest off first. Their rows of a kernel matrix are unlike any other, and even samples would
  /// miss them.
  std::vector<Index> outliers;
};

/// Tasks over at most this many runs of each level halve the points until no cell has more than `leaf`. It
/// waits, and gives every rank the whole tree.
BuiltTree build_tree(const std::shared_ptr<Context>& context, const std::vector<Site>& sites, int leaf,
                     int most_runs);

}  // namespace tegula::detail
