#pragma once

#include "tiles/graph/compressed_graph.hpp"

namespace tegula::detail {

/// The nodes of a forest, each after its descendants, and siblings in their own order. Roots have a parent
/// past the last node.
Order postorder_of(const std::vector<Vertex>& parents);

/// The columns of the factor, each joined to the first one that it updates.
class EliminationTree {
 public:
  /// It changes the order to a postorder, which has the same fill.
  EliminationTree(const Graph& graph, const Order& order, int threads);

  [[nodiscard]] const Order& order() const { return order_; }
  /// The later places at which the matrix itself has an entry in this column.
  [[nodiscard]] std::span<const Vertex> entries_below(Vertex place) const {
    return {neighbours_.begin() + later_[place].first, neighbours_.begin() + later_[place].second};
  }
  /// By place. Roots have a parent past the last place.
  [[nodiscard]] const std::vector<Vertex>& parents() const { return parents_; }

  /// By place, the rows that the factor has below each vertex of its graph. It takes about as long as reading
  /// the graph, however large the factor is.
  [[nodiscard]] std::vector<Vertex> column_counts(const CompressedGraph& graph) const;

 private:
  Order order_;
  std::vector<Vertex> parents_;
  std::vector<Vertex> neighbours_;
  std::vector<std::pair<Index, Index>> later_;
};

}  // namespace tegula::detail
