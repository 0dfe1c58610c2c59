#include "tiles/graph/dissection.hpp"

#include <bit>
#include <cmath>

namespace tegula::detail {
namespace {

// For each cut, the end of the tiles that those before it are joined to.
std::vector<Vertex> reaches_of(const Graph& tiles, Vertex band) {
  std::vector<Vertex> reaches{0};
  for (Vertex tile = 0; tile < band; ++tile) {
    Vertex end = std::max(reaches.back(), tile + 1);
    for (const Vertex other : tiles.neighbours(tile)) end = other < band ? std::max(end, other + 1) : end;
    reaches.push_back(end);
  }
  return reaches;
}

struct Turn {
  /// Below 1, how much of its run is done. From 1 on, its separator's level.
  double time;
  Vertex tile;
  int run;
};

}  // namespace

Dissection dissect(const Graph& tiles, Index arrow_tiles, int runs, double outer_length) {
  const auto band = static_cast<Vertex>(tiles.size() - arrow_tiles);
  const std::vector<Vertex> reaches = reaches_of(tiles, band);
  const double width = reaches[band / 2] - static_cast<Vertex>(band / 2);
  const double inner_length = std::max(0.0, band - (runs - 1) * width) / (runs - 2 + 2 * outer_length);
  std::vector<Turn> turns;
  for (Vertex run = 0, start = 0; run < runs; ++run) {
    const bool last = run == runs - 1;
    const auto even_cut = static_cast<Vertex>(std::lround((outer_length + run) * inner_length + run * width));
    const Vertex cut = last ? band : std::clamp(even_cut, start, band);
    for (Vertex k = 0; k < cut - start; ++k)
      turns.push_back({static_cast<double>(k) / (cut - start), last ? cut - 1 - k : start + k, run});
    for (start = cut; start < reaches[cut]; ++start)
      turns.push_back({1.0 + std::countr_zero(static_cast<unsigned>(run + 1)), start, run + 1});
  }
  std::ranges::stable_sort(turns, {}, &Turn::time);
  Dissection dissection;
  for (const Turn& turn : turns) {
    dissection.order.push_back(turn.tile);
    dissection.runs.push_back(turn.run);
  }
  for (Vertex tile = band; tile < tiles.size(); ++tile) dissection.order.push_back(tile);
  return dissection;
}

}  // namespace tegula::detail
