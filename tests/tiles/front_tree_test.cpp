// The analysis for fronts, against elimination on a dense pattern.

#include <random>
#include <set>

#include "tests/support/catch.hpp"
#include "tests/support/grid.hpp"
#include "tiles/fronts/front_tree.hpp"
#include "tiles/graph/orderings.hpp"
#include "tiles/graph/separators.hpp"

namespace tegula::test {
namespace {

using detail::Vertex;

// By place, the later places in each column of the factor.
std::vector<std::set<Vertex>> fill_of(const detail::Graph& graph, const detail::Order& order) {
  std::vector<Vertex> places(order.size());
  for (Vertex place = 0; place < graph.size(); ++place) places[order[place]] = place;
  std::vector<std::set<Vertex>> columns(order.size());
  for (Vertex j = 0; j < graph.size(); ++j) {
    for (const Vertex neighbour : graph.neighbours(order[j])) {
      if (places[neighbour] > j) columns[j].insert(places[neighbour]);
    }
    if (!columns[j].empty())
      columns[*columns[j].begin()].insert(std::next(columns[j].begin()), columns[j].end());
  }
  return columns;
}

// Gives the entries that the fronts hold, over those of the fill.
double check_holds_fill(const detail::Graph& graph, const detail::FrontTree& tree) {
  REQUIRE(std::ssize(std::set(tree.order.begin(), tree.order.end())) == graph.size());
  const std::vector<std::set<Vertex>> fill = fill_of(graph, tree.order);
  double held = 0;
  double needed = 0;
  Index missing = 0;
  for (Vertex front = 0; front < tree.count(); ++front) {
    for (int j = 0; j < tree.pivots(front); ++j) {
      for (const Vertex place : fill[tree.starts[front] + j])
        missing += tree.row_of(front, place) == tree.height(front) ? 1 : 0;
      held += tree.height(front) - j;
      needed += 1 + static_cast<double>(fill[tree.starts[front] + j].size());
    }
  }
  CHECK(missing == 0);
  return held / needed;
}

detail::Graph graph_of_grid(std::array<Index, 3> sides) {
  const GridLaplacian<double> grid(sides);
  return detail::Graph::from_edges(grid.n, [&](const auto& visit) {
    for (std::size_t k = 0; k < grid.rows.size(); ++k) visit(grid.rows[k], grid.columns[k]);
  });
}

}  // namespace

TEST_CASE(
    "column counts and fronts agree with elimination on random graphs, whose nodes may have several rows") {
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    const Index each = 1 + seed % 3;
    const Index nodes = 1 + 7 * seed;
    const detail::Graph graph = detail::Graph::from_edges(nodes * each, [&](const auto& visit) {
      std::mt19937 random(seed);
      for (Index edge = 0; edge < nodes * (1 + seed % 4); ++edge) {
        // Each node is joined to itself, and some to one of a few hubs.
        const Index one = edge % nodes;
        const Index other =
            edge < nodes ? one : static_cast<Index>(random() % (seed % 5 == 0 ? 3 : nodes)) % nodes;
        for (Index k = 0; k < each * each; ++k) visit(one + k % each * nodes, other + k / each * nodes);
      }
    });
    const detail::CompressedGraph compressed(graph, 2);
    CHECK(compressed.graph().size() <= nodes);
    const detail::EliminationTree tree(compressed.graph(),
                                       fill_reducing_order(compressed, Ordering::nested, 2).order, 2);
    const std::vector<std::set<Vertex>> fill = fill_of(graph, compressed.expanded(tree.order()));
    std::vector<Vertex> counts;
    for (Index end = 0; const Vertex v : tree.order())
      counts.push_back(static_cast<Vertex>(fill[(end += compressed.weight(v)) - 1].size()));
    CHECK(tree.column_counts(compressed) == counts);
    check_holds_fill(graph, fronts_of_graph(compressed, tree, 2));
  }
}

TEST_CASE("nested dissection gives one order on any number of threads, and its fronts have few zeros") {
  const detail::Graph graph = graph_of_grid({18, 18, 18});
  const detail::CompressedGraph compressed(graph, 1);
  const auto [order, ordering] = fill_reducing_order(compressed, Ordering::automatic, 1);
  CHECK(ordering == Ordering::nested);
  CHECK(fill_reducing_order(compressed, Ordering::automatic, 5).order == order);
  const detail::FrontTree tree = fronts_of_graph(compressed, detail::EliminationTree(graph, order, 2), 2);
  CHECK(check_holds_fill(graph, tree) < 1.2);
  CHECK(tree.count() < graph.size() / 2);
}

TEST_CASE("each search separates a weighted graph of several components, and a least cut finds a neck") {
  // Two strips, whose middles are light, and then some lone vertices.
  constexpr Index width = 20;
  constexpr Index length = 251;
  const Index strips = GENERATE(1, 2);
  const detail::Graph whole = detail::Graph::from_edges(strips * width * length + 5, [&](const auto& visit) {
    for (Index v = 0; v < strips * width * length; ++v) {
      if (v % width > 0) visit(v, v - 1);
      if (v / width % length > 0) visit(v, v - width);
    }
  });
  detail::Subgraph graph;
  std::vector<std::uint8_t> beside_neck;
  for (Vertex v = 0; v < whole.size(); ++v) {
    std::ranges::copy(whole.neighbours(v), std::back_inserter(graph.neighbours));
    graph.starts.push_back(static_cast<Vertex>(graph.neighbours.size()));
    graph.weights.push_back(v / width == length / 2 ? 1 : 3);
    beside_neck.push_back(v / width == length / 2 + 2 ? 2 : v / width < length / 2 + 2 ? 0 : 1);
  }
  detail::Order roots(graph.size());
  std::iota(roots.begin(), roots.end(), 0);
  const detail::Cut least = least_cut_near(graph, {graph, beside_neck});
  if (strips == 1) CHECK(least.rows(detail::Cut::separator) == width);
  for (const detail::Cut& cut :
       {least, cut_by_levels(graph, detail::Levels(graph, roots).order), cut_by_coarsening(graph)}) {
    Index crossing = 0;
    for (Vertex v = 0; v < graph.size(); ++v) {
      for (const Vertex other : graph.around(v)) crossing += cut.sides()[v] + cut.sides()[other] == 1 ? 1 : 0;
    }
    CHECK(crossing == 0);
    CAPTURE(strips, cut.rows(0), cut.rows(1));
    // Scotch may cut a strip twice.
    CHECK(cut.rows(detail::Cut::separator) <= 2 * 3 * width);
    CHECK(std::isfinite(cut.cost()));
  }
}

TEST_CASE("threads find the same rows for the fronts as one does") {
  const detail::Graph graph = graph_of_grid({300, 300, 1});
  const detail::CompressedGraph compressed(graph, 1);
  const detail::EliminationTree tree(graph, fill_reducing_order(compressed, Ordering::nested, 2).order, 2);
  CHECK(fronts_of_graph(compressed, tree, 1).rows == fronts_of_graph(compressed, tree, 5).rows);
}

TEST_CASE("minimum degree orders a path that is longer than a stack is deep", "[long]") {
  const detail::Graph graph = graph_of_grid({300000, 1, 1});
  const detail::CompressedGraph compressed(graph, 1);
  const detail::EliminationTree tree(graph, fill_reducing_order(compressed, Ordering::amd, 1).order, 1);
  CHECK(std::ranges::max(tree.column_counts(compressed)) == 1);
}

TEST_CASE("rows that are dense only beside many empty ones are ordered too") {
  constexpr Index n = 3000;
  constexpr Index width = 90;
  const detail::Graph graph = detail::Graph::from_edges(2 * n + 10, [&](const auto& visit) {
    for (Index k = 0; k < n * width; ++k)
      visit(k / width * 977 % n, std::min(n - 1, k / width + k % width) * 977 % n);
  });
  const detail::CompressedGraph compressed(graph, 1);
  const detail::EliminationTree tree(graph, fill_reducing_order(compressed, Ordering::automatic, 1).order, 1);
  CHECK(std::ranges::max(tree.column_counts(compressed)) < 4 * width);
}

TEST_CASE("a network without good separators gets minimum degree", "[long]") {
  constexpr Index n = 40000;
  const detail::Graph graph = detail::Graph::from_edges(n, [&](const auto& visit) {
    std::mt19937 random(1);
    for (Index k = 0; k < 2 * n; ++k) {
      const Index v = k / 2;
      visit(v, static_cast<Index>(static_cast<double>(v) *
                                  std::pow(static_cast<double>(random()) * 0x1p-32, 4)));
    }
  });
  CHECK(fill_reducing_order(detail::CompressedGraph(graph, 1), Ordering::automatic, 2).ordering ==
        Ordering::amd);
}

TEST_CASE("the fronts of a band hold its fill, in any number of runs") {
  for (const Index width : {0, 1, 5, 30}) {
    for (const Index runs : {1, 2, 3, 7, 1000}) {
      const detail::BandShape band{301, width, runs % 3};
      CAPTURE(width, runs);
      const detail::Graph graph = detail::Graph::from_edges(band.n, [&](const auto& visit) {
        for (Index i = 0; i < band.n; ++i) {
          for (Index j = i < band.n - band.arrow ? std::max<Index>(0, i - width) : 0; j < i; ++j) visit(i, j);
        }
      });
      check_holds_fill(graph, detail::fronts_of_band(band, {}, runs));
    }
  }
}

TEST_CASE("the leaves of a wide star share fronts, so that their updates take no more than the factor") {
  constexpr Index n = 4000;
  constexpr Index hubs = 60;
  const detail::Graph graph = detail::Graph::from_edges(n, [&](const auto& visit) {
    for (Index k = 0; k < n * hubs; ++k) visit(k / hubs, k % hubs);
  });
  const detail::CompressedGraph compressed(graph, 1);
  const detail::FrontTree tree = fronts_of_graph(
      compressed,
      detail::EliminationTree(compressed.graph(), fill_reducing_order(compressed, Ordering::amd, 1).order, 1),
      1);
  CHECK(check_holds_fill(graph, tree) < 1.5);
  CHECK(tree.count() * hubs * hubs < 4 * n * hubs);
}

}  // namespace tegula::test
