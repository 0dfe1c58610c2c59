#pragma once

#include "tiles/graph/graph.hpp"

namespace tegula::detail {

/// An order in which the matrix is a band, and then an arrow of dense rows.
struct BandOrder {
  Order order;
  Index arrow = 0;
  /// The farthest that a row of the band reaches, and the sum of the squares of all rows' reaches.
  Index half_bandwidth = 0;
  double work = 0;
};

/// The user's order.
BandOrder natural_order(const Graph& graph);
/// Dense rows go last. The others are in reverse Cuthill-McKee order, unless the user's is the narrower band.
BandOrder band_order(const Graph& graph);

/// Approximate minimum degree.
Order minimum_degree_order(const Graph& graph);

/// The columns of the factor, each joined to the first one that it updates.
class EliminationTree {
 public:
  EliminationTree(const Graph& graph, Order order);

  /// Cuts the tree into connected parts, or sets of siblings, of at most `tile` columns. Unlike even cuts,
  /// these leave independent subtrees independent.
  [[nodiscard]] std::pair<Order, std::vector<Index>> cut(Index tile) const;

 private:
  Order order_;
  /// By place. Roots have a parent past the last place.
  std::vector<Vertex> parents_;
};

}  // namespace tegula::detail
