#include "tiles/graph/orderings.hpp"

namespace tegula::detail {

EliminationTree::EliminationTree(const Graph& graph, Order order)
    : order_(std::move(order)), parents_(graph.size(), graph.size()) {
  const Vertex n = graph.size();
  std::vector<Vertex> places(n);
  for (Vertex place = 0; place < n; ++place) places[order_[place]] = place;
  // Shortcuts towards the roots of the subtrees so far.
  std::vector<Vertex> ancestors(n, n);
  for (Vertex column = 0; column < n; ++column) {
    for (const Vertex neighbour : graph.neighbours(order_[column])) {
      for (Vertex below = places[neighbour]; below < column;) {
        const Vertex above = std::exchange(ancestors[below], column);
        if (above == n) parents_[below] = column;
        below = above;
      }
    }
  }
}

std::pair<Order, std::vector<Index>> EliminationTree::cut(Index tile) const {
  constexpr Vertex none = -1;
  const auto n = static_cast<Vertex>(order_.size());
  std::vector<Vertex> first_child(n + 1, none);
  std::vector<Vertex> next_sibling(n);
  for (Vertex v = n - 1; v >= 0; --v) next_sibling[v] = std::exchange(first_child[parents_[v]], v);

  // A column takes its lightest children, with all that they took, into its own tile. The others close
  // theirs.
  std::vector<Index> weights(n + 1, 1);
  weights[n] = tile;
  std::vector<Vertex> tile_of(n, none);
  std::vector<Index> starts{0};
  std::vector<Vertex> children;
  for (Vertex v = 0; v <= n; ++v) {
    children.clear();
    for (Vertex child = first_child[v]; child != none; child = next_sibling[child]) children.push_back(child);
    std::ranges::sort(children, {}, [&](Vertex child) { return std::pair{weights[child], child}; });
    Index room = 0;
    for (const Vertex child : children) {
      if (weights[v] + weights[child] <= tile) {
        weights[v] += weights[child];
        continue;
      }
      if (weights[child] > room) {
        starts.push_back(starts.back());
        room = tile;
      }
      room -= weights[child];
      starts.back() += weights[child];
      tile_of[child] = static_cast<Vertex>(starts.size() - 2);
    }
  }

  Order order(n);
  std::vector<Index> ends(starts.begin() + 1, starts.end());
  for (Vertex v = n - 1; v >= 0; --v) {
    if (tile_of[v] == none) tile_of[v] = tile_of[parents_[v]];
    order[--ends[tile_of[v]]] = order_[v];
  }
  return {std::move(order), std::move(starts)};
}

}  // namespace tegula::detail
