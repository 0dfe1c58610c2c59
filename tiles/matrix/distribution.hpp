#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/tasks/tile_set.hpp"
#include "tegula/layout.hpp"

namespace tegula::detail {

/// The rank that owns each tile.
using Distribution = std::function<int(TilePosition)>;

inline Distribution block_cyclic(Grid grid) {
  return [grid](TilePosition tile) {
    return static_cast<int>(number(tile.row) % grid.rows * grid.columns + number(tile.column) % grid.columns);
  };
}

inline Distribution all_on(int rank) {
  return [rank](TilePosition /*tile*/) { return rank; };
}

/// The grid with the least traffic.
inline Grid squarest_grid(int ranks) {
  int rows = 1;
  for (int divisor = 2; divisor * divisor <= ranks; ++divisor) {
    if (ranks % divisor == 0) rows = divisor;
  }
  return {rows, ranks / rows};
}

/// Only for r (r − 1) / 2 ranks, or r² / 2, from 3 on.
std::optional<Distribution> symmetric_block_cyclic(int ranks);

/// `runs` has the rank of each column of tiles, and of each row above the diagonal. An arrow's tip is beyond
/// them.
Distribution by_runs(std::vector<int> runs, int ranks);

void check_grid(const Layout& layout, int ranks);
/// The one that a checked layout names, or else the one with the least traffic.
Distribution distribution_of(const Layout& layout, int ranks);

}  // namespace tegula::detail
