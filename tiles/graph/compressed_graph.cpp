#include "tiles/graph/compressed_graph.hpp"

#include "core/base/anywhere.hpp"
#include "core/base/threads.hpp"

namespace tegula::detail {

// Rows are compared by a hash alone. A false match would only add zeros to the factor.
CompressedGraph::CompressedGraph(const Graph& rows, int threads) : rows_(rows) {
  constexpr double largest_useful_part = 0.8;
  const Vertex n = rows.size();
  std::vector<std::uint64_t> hashes(n);
  for_each_in_parallel(threads, n, [&](Index v) {
    std::uint64_t sum = hashed(v);
    for (const Vertex neighbour : rows.neighbours(static_cast<Vertex>(v))) sum += hashed(neighbour);
    hashes[v] = sum;
  });
  Order firsts(n);
  for_each_in_parallel(threads, n, [&](Index v) {
    auto first = static_cast<Vertex>(v);
    for (const Vertex neighbour : rows.neighbours(first)) {
      if (neighbour < first && hashes[neighbour] == hashes[v]) first = neighbour;
    }
    firsts[v] = first;
  });
  join(std::move(firsts), largest_useful_part * n);
}

CompressedGraph::CompressedGraph(const Graph& rows, const Order& partners) : rows_(rows), has_pairs_(true) {
  Order firsts(rows.size());
  for (Vertex v = 0; v < rows.size(); ++v) firsts[v] = std::min(v, partners[v]);
  join(std::move(firsts), rows.size());
}

void CompressedGraph::join(Order firsts, double too_many) {
  const Vertex n = rows_.size();
  // From here on they are the vertices' numbers.
  Vertex count = 0;
  for (Vertex v = 0; v < n; ++v) firsts[v] = firsts[v] == v ? count++ : firsts[firsts[v]];
  if (count >= too_many) return;

  starts_.resize(count + 1);
  for (const Vertex v : firsts) ++starts_[v];
  std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
  members_.resize(n);
  for (Vertex row = n - 1; row >= 0; --row) members_[--starts_[firsts[row]]] = row;
  quotient_ = rows_.quotient(members_, Partition(starts_));
}

Order CompressedGraph::expanded(const Order& order) const {
  Order rows;
  for (const Vertex v : order) {
    for (Vertex k = 0; k < weight(v); ++k) rows.push_back(row(v, k));
  }
  return rows;
}

}  // namespace tegula::detail
