#include "tiles/graph/graph.hpp"

namespace tegula::detail {

void Graph::remove_repeats() {
  std::vector<Vertex> last_met_by(size(), -1);
  Index kept = 0;
  for (Vertex v = 0; v < size(); ++v) {
    for (Index k = std::exchange(starts_[v], kept); k < starts_[v + 1]; ++k) {
      if (std::exchange(last_met_by[neighbours_[k]], v) != v) neighbours_[kept++] = neighbours_[k];
    }
  }
  starts_.back() = kept;
  neighbours_.resize(kept);
  neighbours_.shrink_to_fit();
}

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
