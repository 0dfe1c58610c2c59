#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "tiles/matrix/partition.hpp"

namespace tegula::detail {

/// As small as a character, whose stores would have the compiler load all else again.
enum class Mark : bool { clear, set };

/// A pass in another order than the graph's own waits for memory, unless it asks so many vertices ahead.
inline constexpr Vertex vertices_ahead = 8;
inline void prefetch(std::span<const Vertex> neighbours) {
  __builtin_prefetch(neighbours.data());
  __builtin_prefetch(neighbours.data() + neighbours.size());
}

/// Which rows of a Hermitian matrix, or which rows of tiles, have an entry in common. No vertex is its own
/// neighbour.
class Graph {
 public:
  /// `for_each_edge(visit)` calls `visit(u, v)` for each edge, in either direction and as often as it likes.
  /// It is run twice. Each step that allocates is passed to `run`.
  static Graph from_edges(Index vertices, const auto& for_each_edge, const auto& run) {
    Graph graph;
    run([&] { graph.starts_ = std::vector<Index>(vertices + 1); });
    for_each_edge([&](Index u, Index v) {
      if (u != v) ++graph.starts_[u], ++graph.starts_[v];
    });
    std::inclusive_scan(graph.starts_.begin(), graph.starts_.end(), graph.starts_.begin());
    run([&] { graph.neighbours_.resize(graph.starts_.back()); });
    for_each_edge([&](Index u, Index v) {
      if (u == v) return;
      graph.neighbours_[--graph.starts_[u]] = static_cast<Vertex>(v);
      graph.neighbours_[--graph.starts_[v]] = static_cast<Vertex>(u);
    });
    run([&] { graph.remove_repeats(); });
    return graph;
  }
  static Graph from_edges(Index vertices, const auto& for_each_edge) {
    return from_edges(vertices, for_each_edge, [](const auto& step) { step(); });
  }

  [[nodiscard]] Vertex size() const { return static_cast<Vertex>(starts_.size() - 1); }
  [[nodiscard]] Index edges() const { return std::ssize(neighbours_) / 2; }
  /// In no particular order.
  [[nodiscard]] std::span<const Vertex> neighbours(Vertex v) const {
    return {neighbours_.begin() + starts_[v], neighbours_.begin() + starts_[v + 1]};
  }

  /// The graph of the tiles that these cuts make of the vertices in this order, or, if it is empty, in their
  /// own.
  [[nodiscard]] Graph quotient(const Order& order, const Partition& cuts) const;

 private:
  void remove_repeats();

  std::vector<Index> starts_{0};
  std::vector<Vertex> neighbours_;
};

}  // namespace tegula::detail
