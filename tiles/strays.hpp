#pragma once

#include "tegula/tiles/cluster_tree.hpp"

namespace tegula::detail {

/// The places in the tree of up to a thousand points that lie off the line, surface or crowd of the others
/// around them, the furthest off first. Their rows of a kernel matrix are unlike any other, and even samples
/// would miss them.
std::vector<Index> strays_in(const ClusterTree& tree);

}  // namespace tegula::detail
