#include "tiles/sparse/locator.hpp"

namespace tegula::detail {
namespace {

/// The tile and the place in it of each of the user's rows.
std::vector<std::pair<TileIndex, int>> homes_in(const Partition& cuts) {
  std::vector<std::pair<TileIndex, int>> homes(cuts.entries());
  for (const TileIndex tile : cuts.tiles()) {
    for (int k = 0; k < cuts.size(tile); ++k) homes[cuts.users(cuts.start(tile) + k)] = {tile, k};
  }
  return homes;
}

}  // namespace

Locator locator_of(const Geometry& geometry, Structure structure) {
  return [rows = homes_in(geometry.rows), columns = homes_in(geometry.columns), pattern = geometry.pattern,
          structure](Index i, Index j) -> std::optional<Located> {
    auto row = rows[i];
    auto column = columns[j];
    const bool is_transposed = is_outside(structure, row, column);
    if (is_transposed) std::swap(row, column);
    if (!pattern.find({row.first, column.first}) || (is_transposed && !is_hermitian(structure)))
      return std::nullopt;
    return Located{{row.first, column.first}, spot_at(row.second, column.second), is_transposed};
  };
}

}  // namespace tegula::detail
