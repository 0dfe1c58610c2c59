// Each part is cut in two by a separator, which is ordered after both, for as long as that pays. What is left
// is ordered by minimum degree. The order depends on the graph alone, and not on the threads.

#include <cmath>
#include <limits>
#include <optional>
#include <unordered_map>

#include "core/base/threads.hpp"
#include "tegula/error.hpp"
#include "tiles/graph/elimination_tree.hpp"
#include "tiles/graph/orderings.hpp"
#include "tiles/graph/separators.hpp"

namespace tegula::detail {
namespace {

constexpr Index fewest_vertices_to_cut = 256;
// Larger parts are cut in any case, so that threads can share the work, and the tree of fronts is balanced.
constexpr Index most_vertices_in_leaf = 32768;
// A part's factor takes some 10 s³ flops, for a separator of s rows. A better separator saves a fifth of
// those, which must outweigh the multilevel search.
constexpr double cubed_separator_per_edge = 200;
// A part that is nearly a tree has wide levels but a tiny separator, and minimum degree suits it.
constexpr double cubed_separator_of_tree = 4;
// For each edge, a core does so many while minimum degree orders it.
constexpr double flops_worth_second_search = 5000;

// A row that is left until last may fill up. That is cheap for a few, but many are better ordered like the
// rest, unless they are so dense that this would take too long.
std::vector<bool> rows_to_leave(const Graph& graph) {
  std::vector<bool> dense = dense_rows(graph);
  if (std::ranges::count(dense, true) * graph.size() <= 4 * graph.edges()) return dense;
  for (Vertex v = 0; v < graph.size(); ++v)
    dense[v] = dense[v] && static_cast<double>(graph.neighbours(v).size()) > 10 * std::sqrt(graph.size());
  return dense;
}

/// Vertices that are neighbours in the order.
struct OrderPart {
  Index first = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - first; }
};

class Dissector {
 public:
  explicit Dissector(const CompressedGraph& compressed)
      : compressed_(compressed), graph_(compressed.graph()), places_(graph_.size()) {
    const std::vector<bool> is_dense = rows_to_leave(graph_);
    for (const bool dense : {false, true}) {
      if (dense) whole_.end = std::ssize(order_);
      for (Vertex v = 0; v < graph_.size(); ++v) {
        if (is_dense[v] != dense) continue;
        places_[v] = static_cast<Vertex>(order_.size());
        order_.push_back(v);
      }
    }
    double degrees = 0;
    double squares = 0;
    for (const Vertex v : std::span(order_).first(whole_.end)) {
      rows_ += compressed.weight(v);
      degrees += static_cast<double>(graph_.neighbours(v).size());
      squares += std::pow(graph_.neighbours(v).size(), 2);
    }
    // A vertex's neighbours then have, on average, three times its degree.
    has_hubs_ = squares * static_cast<double>(whole_.end) > 3 * degrees * degrees;
  }

  /// All but the dense rows, which stay last.
  [[nodiscard]] OrderPart whole() const { return whole_; }
  Order take_order() { return std::move(order_); }
  [[nodiscard]] bool has_cut() const { return first_separator_.has_value(); }
  /// Whether it has no hubs, and was cut by no more than a surface.
  [[nodiscard]] bool is_like_mesh() const {
    return !has_hubs_ && first_separator_ <= 2 * std::cbrt(rows_ * rows_);
  }

  /// Gives the two parts, unless it is to be a leaf. Threads may work on different parts at once.
  std::optional<std::array<OrderPart, 2>> cut(OrderPart part) {
    if (part.size() < fewest_vertices_to_cut) return std::nullopt;
    const Subgraph graph = subgraph(part, false);
    Order sequence(part.size());
    std::iota(sequence.begin(), sequence.end(), 0);
    Order searched = Levels(graph, sequence).order;
    Cut best = cut_by_levels(graph, searched);
    const auto exceeds = [&](double per_edge) {
      return std::pow(best.rows(Cut::separator), 3) > per_edge * graph.starts.back();
    };
    const bool pays = exceeds(cubed_separator_per_edge);
    if (!pays && part.size() <= most_vertices_in_leaf) return std::nullopt;
    if (pays || std::isinf(best.cost())) {
      if (Cut other = cut_by_coarsening(graph); other.cost() < best.cost()) {
        best = std::move(other);
        // A grid's own order breaks the ties of minimum degree well. Other meshes gain from the search's.
        sequence = std::move(searched);
      }
    }
    if (std::isinf(best.cost())) return std::nullopt;
    if (!exceeds(cubed_separator_of_tree) && part.size() <= most_vertices_in_leaf) return std::nullopt;
    if (part.size() == whole_.size()) first_separator_ = best.rows(Cut::separator);
    const Index middle = part.first + std::ranges::count(best.sides(), 0);
    const Index end = middle + std::ranges::count(best.sides(), 1);
    std::array<Index, 3> next{0, middle - part.first, end - part.first};
    Order within(part.size());
    for (const Vertex v : sequence) within[next.at(best.sides()[v])++] = v;
    reorder(part, within);
    for (Index place = part.first; place < part.end; ++place)
      places_[order_[place]] = static_cast<Vertex>(place);
    return std::array{OrderPart{part.first, middle}, OrderPart{middle, end}};
  }

  void order_leaf(OrderPart part) {
    if (part.size() > 1)
      reorder(part, minimum_fill_order(subgraph(part, true), static_cast<Vertex>(part.size())));
  }

 private:
  void reorder(OrderPart part, const Order& within) {
    const Order before(order_.begin() + part.first, order_.begin() + part.end);
    for (Index k = 0; k < part.size(); ++k) order_[part.first + k] = before[within[k]];
  }

  // Its halo is its neighbours in the separators.
  [[nodiscard]] Subgraph subgraph(OrderPart part, bool has_halo) const {
    Subgraph graph;
    Index edges = 0;
    for (Index place = part.first; place < part.end; ++place)
      edges += std::ssize(graph_.neighbours(order_[place]));
    if (2 * edges > std::numeric_limits<Vertex>::max())
      throw OutOfResources("the matrix has too many entries to be ordered, unless as a band");
    graph.neighbours.reserve(edges);
    graph.starts.reserve(part.size() + 1);
    graph.weights.reserve(part.size());
    std::unordered_map<Vertex, Vertex> numbers_in_halo;
    std::vector<std::pair<Vertex, Order>> halo;
    for (Index place = part.first; place < part.end; ++place) {
      prefetch(graph_.neighbours(order_[std::min(place + vertices_ahead, part.end - 1)]));
      for (const Vertex neighbour : graph_.neighbours(order_[place])) {
        const Index other = places_[neighbour];
        if (other >= part.first && other < part.end) {
          graph.neighbours.push_back(static_cast<Vertex>(other - part.first));
        } else if (has_halo && other < whole_.end) {
          const auto [found, is_new] =
              numbers_in_halo.try_emplace(neighbour, static_cast<Vertex>(halo.size()));
          if (is_new) halo.emplace_back(neighbour, Order());
          halo[found->second].second.push_back(static_cast<Vertex>(place - part.first));
          graph.neighbours.push_back(static_cast<Vertex>(part.size()) + found->second);
        }
      }
      close(graph, order_[place]);
    }
    for (const auto& [v, inner] : halo) {
      graph.neighbours.insert(graph.neighbours.end(), inner.begin(), inner.end());
      close(graph, v);
    }
    return graph;
  }

  void close(Subgraph& graph, Vertex v) const {
    graph.starts.push_back(static_cast<Vertex>(graph.neighbours.size()));
    graph.weights.push_back(compressed_.weight(v));
  }

  const CompressedGraph& compressed_;
  const Graph& graph_;
  Order order_;
  /// As of each vertex's last cut.
  std::vector<Vertex> places_;
  OrderPart whole_;
  double rows_ = 0;
  bool has_hubs_ = false;
  std::optional<double> first_separator_;
};

// The leaves take longest, so they wait until last, and hold up no level of cuts.
void order_parts(Dissector& dissector, bool may_cut, int threads) {
  std::vector<OrderPart> leaves;
  for (std::vector<OrderPart> parts{dissector.whole()}; !parts.empty();) {
    std::ranges::sort(parts, std::greater{}, &OrderPart::size);
    std::vector<std::optional<std::array<OrderPart, 2>>> halves(parts.size());
    if (may_cut)
      in_parallel(threads, std::ssize(parts), [&](Index k) { halves[k] = dissector.cut(parts[k]); });
    std::vector<OrderPart> next;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      if (const auto& two = halves[k])
        next.insert(next.end(), two->begin(), two->end());
      else
        leaves.push_back(parts[k]);
    }
    parts = std::move(next);
  }
  std::ranges::sort(leaves, std::greater{}, &OrderPart::size);
  in_parallel(threads, std::ssize(leaves), [&](Index k) { dissector.order_leaf(leaves[k]); });
}

double flops_of(const CompressedGraph& graph, const Order& order, int threads) {
  const EliminationTree tree(graph.graph(), order, threads);
  const std::vector<Vertex> counts = tree.column_counts(graph);
  double flops = 0;
  for (std::size_t j = 0; j < counts.size(); ++j)
    flops += graph.weight(tree.order()[j]) * std::pow(counts[j], 2);
  return flops;
}

}  // namespace

FillReducingOrder fill_reducing_order(const CompressedGraph& graph, Ordering wanted, int threads) {
  Dissector dissector(graph);
  order_parts(dissector, wanted != Ordering::amd, threads);
  FillReducingOrder found{dissector.take_order(), wanted == Ordering::nested || dissector.has_cut()
                                                      ? Ordering::nested
                                                      : Ordering::amd};
  if (wanted != Ordering::automatic || !dissector.has_cut() || dissector.is_like_mesh()) return found;
  // Networks, and crossed effects in statistics, have no good separators.
  const double flops = flops_of(graph, found.order, threads);
  if (flops < flops_worth_second_search * static_cast<double>(graph.graph().edges() + graph.graph().size()))
    return found;
  FillReducingOrder other = fill_reducing_order(graph, Ordering::amd, threads);
  return flops_of(graph, other.order, threads) < flops ? other : found;
}

}  // namespace tegula::detail
