#include "tegula/sparse.hpp"

#include <fmt/format.h>

#include <bit>

#include "core/base/anywhere.hpp"
#include "core/base/internals.hpp"
#include "core/runtime/context.hpp"
#include "tegula/error.hpp"
#include "tiles/graph/orderings.hpp"
#include "tiles/sparse/distributed_pattern.hpp"
#include "tiles/sparse/entry_map.hpp"

namespace tegula {

using namespace detail;

namespace {

constexpr double minimum_degree_seconds_per_edge = 3e-7;

// Even tiles for the band, and then for the arrow.
Partition cuts_of(const BandOrder& band, Index tile) {
  std::vector<Index> starts{0};
  Partition::cut_evenly(starts, std::ssize(band.order) - band.arrow, tile);
  Partition::cut_evenly(starts, std::ssize(band.order), tile);
  return Partition(std::move(starts));
}

void offer_band(TilingSearch& search, Ordering ordering, const Graph& graph, const BandOrder& band) {
  const auto order = std::make_shared<const Order>(band.order);
  const std::vector<Index> sizes = search.tile_sizes(band.half_bandwidth);
  // All sizes are multiples of this one, whose graph is far smaller than the matrix's.
  const Index granule = std::reduce(sizes.begin(), sizes.end(), Index{0}, std::gcd<Index, Index>);
  const Partition fine_cuts = cuts_of(band, granule);
  const Graph fine = graph.quotient(*order, fine_cuts);
  const Index fine_arrow = divided_up(band.arrow, granule);
  for (const Index size : sizes) {
    std::vector<Index> groups{0};
    Partition::cut_evenly(groups, fine.size() - fine_arrow, size / granule);
    Partition::cut_evenly(groups, fine.size(), size / granule);
    search.offer_band(
        ordering, order,
        {cuts_of(band, size), fine.quotient({}, Partition(std::move(groups))), divided_up(band.arrow, size)});
  }
}

void offer_minimum_degree(TilingSearch& search, const Graph& graph, Index half_bandwidth) {
  const EliminationTree tree(graph, minimum_degree_order(graph));
  const std::vector<Index> sizes = search.tile_sizes(half_bandwidth);
  for (const Index size : sizes) {
    // Each size takes a pass over the matrix, and none fits the structure as it may a band's.
    if (sizes.size() > 1 && !std::has_single_bit(static_cast<std::uint64_t>(size))) continue;
    auto [order, starts] = tree.cut(size);
    const Partition cuts(std::move(starts));
    const Cutting cutting{cuts, graph.quotient(order, cuts)};
    search.offer(Ordering::amd, std::make_shared<const Order>(std::move(order)), cutting);
  }
}

Tiling choose_tiling(TilingSearch& search, const Graph& graph, Ordering wanted, bool exchanges_rows) {
  Index half_bandwidth = 0;
  if (wanted != Ordering::amd) {
    const BandOrder band = wanted == Ordering::natural ? natural_order(graph) : band_order(graph);
    const bool natural = std::ranges::is_sorted(band.order);
    if (wanted == Ordering::automatic && !natural)
      offer_band(search, Ordering::natural, graph, natural_order(graph));
    offer_band(search, natural && wanted != Ordering::rcm ? Ordering::natural : Ordering::rcm, graph, band);
    half_bandwidth = band.half_bandwidth;
  }
  // Exchanges would undo what minimum degree gains.
  if (exchanges_rows && wanted != Ordering::amd) return search.best();
  // It is left out only where it would take over a second, and longer than the factorization that it might
  // shorten.
  const double cost = minimum_degree_seconds_per_edge * static_cast<double>(graph.edges() + graph.size());
  if (search.wants(Ordering::amd) && cost < std::max(1.0, search.best_seconds()))
    offer_minimum_degree(search, graph, std::min<Index>(half_bandwidth, longest_side_for_cores));
  return search.best();
}

// Every rank gets the whole graph, which has no values and takes 8 bytes for each edge.
Graph graph_of(const Communicator& ranks, const SparsePattern& pattern, bool distributed) {
  struct Edge {
    Vertex row;
    Vertex column;
  };
  const auto for_each_listed = [&](const auto& visit) {
    for_each_entry(pattern, [&](Index /*k*/, Index i, Index j) { visit(i, j); });
  };
  const auto together = [&](const auto& step) { ranks.together(step); };
  if (!distributed) return Graph::from_edges(pattern.rows, for_each_listed, together);
  std::vector<Edge> own;
  together([&] {
    for_each_listed([&](Index i, Index j) {
      own.push_back({static_cast<Vertex>(i), static_cast<Vertex>(j)});
    });
  });
  const auto for_each_edge = [&](const auto& visit) {
    ranks.for_each_of_all(own, [&](int /*rank*/, Edge edge) { visit(edge.row, edge.column); });
  };
  return Graph::from_edges(pattern.rows, for_each_edge, together);
}

// `numbered` says that the pattern's entries are in the user's order.
EntryMap mapped(const SparsePattern& pattern, const Geometry& geometry, Structure structure, bool numbered) {
  EntryMap map(pattern, geometry, structure);
  if (const std::optional<Index> lone = map.unpaired()) {
    for_each_entry(pattern, [&](Index k, Index i, Index j) {
      if (k != *lone) return;
      throw InvalidInput(
          fmt::format("{0} is at ({1}, {2}), outside the triangle that the layout names, and ({2}, "
                      "{1}) is not listed",
                      numbered ? fmt::format("entry {}", k + 1) : "an entry", i + 1, j + 1));
    });
  }
  return map;
}

std::shared_ptr<const SparsePlan> planned(const Communicator& ranks, const SparsePattern& pattern,
                                          Tiling tiling, Structure structure) {
  std::optional<OwnPlaces> own;
  if (is_distributed(ranks, pattern)) own.emplace(own_places(ranks, pattern, tiling.geometry, structure));
  std::shared_ptr<const SparsePlan> plan;
  ranks.together([&] {
    EntryMap map = mapped(own ? own->pattern() : pattern, tiling.geometry, structure, !own);
    plan = std::make_shared<const SparsePlan>(
        SparsePlan{std::move(tiling), structure, std::move(map),
                   own ? std::optional(std::move(own->routing())) : std::nullopt});
  });
  return plan;
}

}  // namespace

SparseAnalysis detail::dense_analysis(const std::shared_ptr<Context>& context, const SparsePattern& pattern,
                                      const Layout& layout) {
  Tiling tiling{dense_geometry(*context, pattern.rows, pattern.columns, layout, 0), Ordering::natural, {}};
  return Internals::make<SparseAnalysis>(
      context, planned(context->communicator(), pattern, std::move(tiling), layout.structure));
}

SparseAnalysis::SparseAnalysis(Runtime& runtime, const SparsePattern& pattern, const Layout& layout,
                               Ordering ordering, Pivoting pivoting)
    : context_(Internals::context(runtime)) {
  const Communicator& ranks = context_->communicator();
  const bool distributed = is_distributed(ranks, pattern);
  std::optional<TilingSearch> search;
  ranks.together([&] {
    check_pattern(pattern);
    if (pattern.rows != pattern.columns)
      throw InvalidInput(fmt::format("a {} x {} matrix is not square", pattern.rows, pattern.columns));
    search.emplace(*context_, pattern.rows, layout, ordering);
  });
  std::optional<Tiling> tiling;
  {
    const Graph graph = graph_of(ranks, pattern, distributed);
    const bool exchanges_rows = layout.structure == Structure::general && pivoting == Pivoting::partial;
    ranks.together([&] { tiling = choose_tiling(*search, graph, ordering, exchanges_rows); });
  }
  plan_ = planned(ranks, pattern, std::move(*tiling), layout.structure);
}

Ordering SparseAnalysis::ordering() const { return plan_->tiling.ordering; }
Index SparseAnalysis::tile() const { return plan_->tiling.geometry.rows.largest_size(); }
Index SparseAnalysis::factor_entries() const { return static_cast<Index>(plan_->tiling.estimate.entries); }
double SparseAnalysis::flops() const { return plan_->tiling.estimate.flops; }

}  // namespace tegula
