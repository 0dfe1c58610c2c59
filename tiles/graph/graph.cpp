#include "tiles/graph/graph.hpp"

namespace tegula::detail {

Graph Graph::quotient(const Order& order, const Partition& cuts) const {
  const auto for_each_member = [&](TileIndex tile, const auto& visit) {
    for (Index place = cuts.start(tile); place < cuts.end(tile); ++place)
      visit(order.empty() ? static_cast<Vertex>(place) : order[place]);
  };
  std::vector<Vertex> tile_of(size());
  for (const TileIndex tile : cuts.tiles())
    for_each_member(tile, [&](Vertex v) { tile_of[v] = static_cast<Vertex>(tile); });

  Graph tiles;
  std::vector<TileIndex> last_met_by(cuts.count(), TileIndex{-1});
  for (const TileIndex tile : cuts.tiles()) {
    last_met_by[number(tile)] = tile;
    for_each_member(tile, [&](Vertex v) {
      for (const Vertex neighbour : neighbours(v)) {
        const Vertex other = tile_of[neighbour];
        if (std::exchange(last_met_by[other], tile) != tile) tiles.neighbours_.push_back(other);
      }
    });
    tiles.starts_.push_back(std::ssize(tiles.neighbours_));
  }
  return tiles;
}

}  // namespace tegula::detail
