#pragma once

// Where whole families of minors vanish, as a grid's adjacency matrix has them, no order that is found from
// the pattern has pivots. A trial elimination, with threshold pivoting and delays, then finds one that has.

#include "tiles/fronts/front_plan.hpp"
#include "tiles/sparse/pivot_order.hpp"

namespace tegula::detail {

template <class T>
struct PlacedEntry {
  /// In the order of elimination.
  Vertex row = 0;
  Vertex column = 0;
  T value{};
};

/// It follows the plan's fronts on one core, and keeps no factor. The matrix is scaled to about 1, and no
/// pivot is below `least`. It gives nothing if so many rows find no pivot that their fronts would be dense.
template <class T>
std::optional<PivotSequence> search_pivots(const FrontPlan& plan, std::vector<PlacedEntry<T>> entries,
                                           double least);

}  // namespace tegula::detail
