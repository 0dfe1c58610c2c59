#pragma once

#include <algorithm>
#include <vector>

#include "core/runtime/context.hpp"
#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// Prunes the innermost loop of an elimination to the updates in which this rank has one of the tiles, so
/// that its time goes with its own tasks. A later task of all ranks must write each updated tile once more.
template <class T>
class OwnUpdates {
 public:
  OwnUpdates(Flow& flow, const Tiles<T>& a) : a_(a), own_rows_(a.columns().count()) {
    if (a.context()->communicator().size() == 1) return;
    for (const TileIndex j : a.tile_columns()) {
      for (const TileIndex i : a.below(j)) {
        if (is_own(i, j)) own_rows_[number(j)].push_back(i);
        // A rank that skips an update would not learn that its copy is outdated.
        flow.set_aside(a(i, j));
      }
    }
  }

  /// Of the rows below j in which column k updates column j. They last until the next call.
  std::span<const TileIndex> below(TileIndex k, TileIndex j) {
    const std::span<const TileIndex> all = a_.below(k, j);
    const std::vector<TileIndex>& in_k = own_rows_[number(k)];
    const std::vector<TileIndex>& in_j = own_rows_[number(j)];
    if (is_own(j, k) || in_j.size() >= all.size()) return all;
    rows_.clear();
    std::set_union(std::ranges::upper_bound(in_k, j), in_k.end(), in_j.begin(), in_j.end(),
                   std::back_inserter(rows_));
    std::erase_if(rows_, [&](TileIndex i) { return !std::ranges::binary_search(all, i); });
    return rows_;
  }

 private:
  [[nodiscard]] bool is_own(TileIndex i, TileIndex j) const {
    return a_(i, j).owner() == a_.context()->communicator().rank();
  }

  const Tiles<T>& a_;
  std::vector<std::vector<TileIndex>> own_rows_;
  std::vector<TileIndex> rows_;
};

}  // namespace tegula::detail
