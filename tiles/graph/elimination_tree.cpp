#include "tiles/graph/elimination_tree.hpp"

#include "core/base/threads.hpp"

namespace tegula::detail {

Order postorder_of(const std::vector<Vertex>& parents) {
  constexpr Vertex none = -1;
  const auto n = static_cast<Vertex>(parents.size());
  std::vector<Vertex> first_child(n + 1, none);
  std::vector<Vertex> next_sibling(n);
  for (Vertex v = n - 1; v >= 0; --v) next_sibling[v] = std::exchange(first_child[parents[v]], v);
  Order order;
  order.reserve(n);
  for (Vertex v = n; std::ssize(order) < n;) {
    if (const Vertex child = first_child[v]; child != none) {
      first_child[v] = next_sibling[child];
      v = child;
    } else {
      order.push_back(v);
      v = parents[v];
    }
  }
  return order;
}

// The passes that cannot be shared among threads would spend half their time on guessing whether a neighbour
// is earlier or later, so the two kinds are first put apart.
EliminationTree::EliminationTree(const Graph& graph, const Order& order, int threads)
    : order_(graph.size()), parents_(graph.size()), neighbours_(2 * graph.edges()), later_(graph.size()) {
  const Vertex n = graph.size();
  std::vector<Vertex> places(n);
  std::vector<Index> starts(n + 1);
  for (Vertex place = 0; place < n; ++place) {
    places[order[place]] = place;
    starts[place + 1] = starts[place] + std::ssize(graph.neighbours(order[place]));
  }
  std::vector<Index> middles(n);
  for_each_in_parallel(threads, n, [&](Index column) {
    prefetch(graph.neighbours(order[std::min<Index>(column + vertices_ahead, n - 1)]));
    Index earlier = starts[column];
    Index later = starts[column + 1] - 1;
    for (const Vertex neighbour : graph.neighbours(order[column])) {
      const Vertex place = neighbours_[earlier] = neighbours_[later] = places[neighbour];
      earlier += place < column ? 1 : 0;
      later -= place < column ? 0 : 1;
    }
    middles[column] = earlier;
  });
  std::vector<Vertex> parents(n, n);
  // Shortcuts towards the roots of the subtrees so far.
  std::vector<Vertex> ancestors(n, n);
  for (Vertex column = 0; column < n; ++column) {
    for (Index k = starts[column]; k < middles[column]; ++k) {
      for (Vertex below = neighbours_[k]; below < column;) {
        const Vertex above = std::exchange(ancestors[below], column);
        if (above == n) parents[below] = column;
        below = above;
      }
    }
  }
  const Order columns = postorder_of(parents);
  for (Vertex place = 0; place < n; ++place) places[columns[place]] = place;
  for_each_in_parallel(threads, n, [&](Index place) {
    const Vertex column = columns[place];
    order_[place] = order[column];
    parents_[place] = parents[column] == n ? n : places[parents[column]];
    later_[place] = {middles[column], starts[column + 1]};
    for (Index k = middles[column]; k < starts[column + 1]; ++k) neighbours_[k] = places[neighbours_[k]];
  });
}

// Gilbert, Ng and Peyton's method. A row of the factor is a subtree. It is counted at each of its leaves, and
// taken off again where two neighbouring leaves meet and above its root, so that a column's count is the sum
// over the column's own subtree.
std::vector<Vertex> EliminationTree::column_counts(const CompressedGraph& graph) const {
  constexpr Vertex none = -1;
  const auto n = static_cast<Vertex>(order_.size());
  std::vector<Vertex> first_below(n + 1, n);
  for (Vertex j = 0; j < n; ++j) {
    first_below[j] = std::min(first_below[j], j);
    first_below[parents_[j]] = std::min(first_below[parents_[j]], first_below[j]);
  }
  std::vector<Index> sums(n + 1);
  std::vector<Vertex> last_leaf(n, none);
  // A column that has been passed leads towards its lowest ancestor that has not.
  std::vector<Vertex> ancestors(n + 1);
  std::iota(ancestors.begin(), ancestors.end(), 0);
  const auto meeting_with = [&](Vertex earlier) {
    while (ancestors[earlier] != earlier) earlier = ancestors[earlier] = ancestors[ancestors[earlier]];
    return earlier;
  };
  std::vector<Vertex> counts(n);
  for (Vertex j = 0; j < n; ++j) {
    for (const Vertex i : entries_below(j)) {
      if (last_leaf[i] >= first_below[j]) continue;
      const Vertex before = std::exchange(last_leaf[i], j);
      sums[j] += graph.weight(order_[i]);
      sums[before == none ? i : meeting_with(before)] -= graph.weight(order_[i]);
    }
    ancestors[j] = parents_[j];
    counts[j] = static_cast<Vertex>(sums[j]);
    sums[parents_[j]] += sums[j];
  }
  return counts;
}

}  // namespace tegula::detail
