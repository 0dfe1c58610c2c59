#include "tiles/matrix/distribution.hpp"

#include <fmt/format.h>

#include <cmath>

#include "tegula/error.hpp"
#include "tiles/matrix/geometry.hpp"

namespace tegula::detail {

// Beaumont, Duchon, Eyraud-Dubois, Langou and Vérité, SC22. Tiles repeat in squares of side r, and each pair
// of numbers below r has a rank. A tile of a Cholesky factor goes only to those that have its row's number.
std::optional<Distribution> symmetric_block_cyclic(int ranks) {
  const auto side = static_cast<Index>(std::ceil(std::sqrt(2.0 * ranks)));
  const Index pairs = side * (side - 1) / 2;
  if (ranks < 3 || (ranks != pairs && 2 * ranks != side * side)) return std::nullopt;
  return [side, pairs, has_more = ranks > pairs](TilePosition tile) {
    const Index x = number(tile.row) % side;
    Index y = number(tile.column) % side;
    // A square's diagonal goes to the ranks that have no pair, or else in turn to those with its number.
    if (x == y && has_more) return static_cast<int>(pairs + x / 2);
    if (x == y) y = (x + 1 + (number(tile.row) / side + number(tile.column) / side) % (side - 1)) % side;
    const auto [low, high] = std::minmax(x, y);
    return static_cast<int>(high * (high - 1) / 2 + low);
  };
}

Distribution by_runs(std::vector<int> runs, int ranks) {
  return [runs = std::make_shared<const std::vector<int>>(std::move(runs)),
          tip = block_cyclic(squarest_grid(ranks))](TilePosition tile) {
    const Index column = number(std::min(tile.row, tile.column));
    return column < std::ssize(*runs) ? (*runs)[column] : tip(tile);
  };
}

void check_grid(const Layout& layout, int ranks) {
  const auto [rows, columns] = layout.grid;
  if (rows == 0 && columns == 0) return;
  if (layout.owner) throw InvalidInput("a layout takes a grid or a function for the owners, but not both");
  if (rows <= 0 || Index{rows} * columns != ranks)
    throw InvalidInput(
        fmt::format("a {} x {} grid does not match the number of ranks, {}", rows, columns, ranks));
}

Distribution distribution_of(const Layout& layout, int ranks) {
  if (layout.owner) {
    return [owner = layout.owner, ranks](TilePosition tile) {
      const int rank = owner(number(tile.row), number(tile.column));
      if (rank >= 0 && rank < ranks) return rank;
      throw InvalidInput(fmt::format("the owner of tile ({}, {}) must be from 0 to {}, not {}",
                                     number(tile.row), number(tile.column), ranks - 1, rank));
    };
  }
  if (layout.grid.rows > 0) return block_cyclic(layout.grid);
  const bool hermitian = is_hermitian(layout.structure);
  return (hermitian ? symmetric_block_cyclic(ranks) : std::nullopt)
      .value_or(block_cyclic(squarest_grid(ranks)));
}

}  // namespace tegula::detail
