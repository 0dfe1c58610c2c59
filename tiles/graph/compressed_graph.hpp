#pragma once

#include "tiles/graph/graph.hpp"

namespace tegula::detail {

/// A graph in which rows with the same pattern are one vertex, as the unknowns of a mesh's node are. It
/// refers to the graph of the rows.
class CompressedGraph {
 public:
  CompressedGraph(const Graph& rows, int threads);
  /// In place of those, each row is one vertex with its partner, which may be itself.
  CompressedGraph(const Graph& rows, const Order& partners);

  [[nodiscard]] bool has_pairs() const { return has_pairs_; }

  [[nodiscard]] const Graph& graph() const { return starts_.empty() ? rows_ : quotient_; }
  [[nodiscard]] Vertex weight(Vertex v) const {
    return starts_.empty() ? 1 : static_cast<Vertex>(starts_[v + 1] - starts_[v]);
  }
  /// The k-th of the rows that v stands for.
  [[nodiscard]] Vertex row(Vertex v, Vertex k) const {
    return starts_.empty() ? v : members_[starts_[v] + k];
  }
  /// The rows of the vertices in this order.
  [[nodiscard]] Order expanded(const Order& order) const;

 private:
  /// Each row names the first of those that it goes with. It does nothing if that leaves `too_many`.
  void join(Order firsts, double too_many);

  const Graph& rows_;
  /// These are empty if too few rows are alike.
  Graph quotient_;
  Order members_;
  std::vector<Index> starts_;
  bool has_pairs_ = false;
};

}  // namespace tegula::detail
