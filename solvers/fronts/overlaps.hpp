#pragma once

// Between a large front and its children: updates go up, and answers or entries of the inverse come down.

#include "codelets/fronts/large_fronts.hpp"
#include "tiles/fronts/fronts.hpp"

namespace tegula::detail {

/// The two vectors of a solve, or one column of tiles of each.
template <class T>
struct SolveVectors {
  Tiles<T> pivots;
  Tiles<T> updates;
  TileIndex column{};

  /// Block k of a large front. A group has its pivots in block 0, and its updates in block 1.
  [[nodiscard]] TileRef<T> block(const FrontPart& part, int k) const {
    const int of_pivots = part.is_large ? part.blocks.of_pivots() : 1;
    return k < of_pivots ? pivots(TileIndex{part.first_of_pivots + k}, column)
                         : updates(TileIndex{part.first_of_updates + k - of_pivots}, column);
  }
};

/// On the way up, it sets the front's update and adds to its panels. The update's tiles wait for `after`, so
/// that none takes memory early.
template <class T>
void submit_overlaps(Flow& flow, Way way, const Fronts<T>& a, const FrontPart& front,
                     const std::vector<TileRef<double>>& after = {});
template <class T>
void submit_overlaps(Flow& flow, Way way, const Fronts<T>& l, const FrontPart& front,
                     const SolveVectors<T>& vectors);

}  // namespace tegula::detail
