#pragma once

// The two things that we ask of Scotch. Each call runs on its own thread alone, with its own random numbers,
// so that many can run at once and each gives the same on every run.

#include <array>
#include <vector>

#include "tiles/matrix/partition.hpp"

namespace tegula::detail {

/// Some vertices of a graph, numbered from 0. Its halo, if it has one, comes last.
struct Subgraph {
  std::vector<Vertex> starts{0};
  std::vector<Vertex> neighbours;
  /// The rows that each stands for.
  std::vector<Vertex> weights;
};

enum class SeparatorSearch {
  /// A level of a breadth-first search, refined. It is quick, and the best on regular grids.
  levels,
  /// By coarsening, which takes five times as long and suits any graph.
  multilevel
};

/// Two parts with no edge between them, and then the separator. A part is empty if none was found.
std::array<Order, 3> separate(const Subgraph& graph, SeparatorSearch search);

/// Orders the vertices before the halo by the variant of minimum degree that estimates the fill.
Order minimum_fill_order(const Subgraph& graph, Vertex inner_vertices);

}  // namespace tegula::detail
