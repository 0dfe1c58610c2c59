#pragma once

// The two things that we ask of Scotch. Each call runs on its own thread alone, with its own random numbers,
// so that many can run at once and each gives the same on every run.

#include <cstdint>
#include <span>
#include <vector>

#include "tiles/matrix/partition.hpp"

namespace tegula::detail {

/// Some vertices of a graph, numbered from 0. Its halo, if it has one, comes last.
struct Subgraph {
  std::vector<Vertex> starts{0};
  std::vector<Vertex> neighbours;
  /// The rows that each stands for.
  std::vector<Vertex> weights;

  [[nodiscard]] Vertex size() const { return static_cast<Vertex>(weights.size()); }
  [[nodiscard]] std::span<const Vertex> around(Vertex v) const {
    return {neighbours.begin() + starts[v], neighbours.begin() + starts[v + 1]};
  }
};

/// Each vertex's part, 0 or 1, or 2 for the separator between them. A part is empty if none was found.
std::vector<std::uint8_t> multilevel_sides(const Subgraph& graph);

/// Orders the vertices before the halo by the variant of minimum degree that estimates the fill.
Order minimum_fill_order(const Subgraph& graph, Vertex inner_vertices);

}  // namespace tegula::detail
