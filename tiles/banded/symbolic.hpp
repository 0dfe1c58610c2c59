#pragma once

// Elimination on a graph of tiles: which tiles the factor has, and what it will cost.

#include "core/tuning/tuning.hpp"
#include "tiles/graph/graph.hpp"
#include "tiles/matrix/pattern.hpp"

namespace tegula::detail {

/// For real double precision.
struct CostEstimate {
  double seconds = 0;
  double flops = 0;
  double entries = 0;
  double tiles = 0;
  /// The entries of the rank with the most, over the mean.
  double imbalance = 1;
};

/// The factor's lower triangle, which is closed under fill.
Pattern closed_pattern(const Graph& tiles);

/// The tiles that LU can fill in a square pattern, whichever rows its pivots come from; or none if they are
/// more than `most`.
std::optional<Pattern> widened_for_pivoting(const Pattern& pattern, Index count, double most);

/// It stops counting once the time is past `most_seconds`, or the tiles are too many for any memory. The time
/// is then infinite. `runs` has the ranks of the first columns; the others are distributed over all.
CostEstimate estimate_cost(const Graph& tiles, const Partition& cuts, std::span<const int> runs,
                           const Crew& crew, double most_seconds);

}  // namespace tegula::detail
