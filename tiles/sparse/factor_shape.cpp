// The choice of an order, and between tiles and fronts.

#include <bit>

#include "core/base/anywhere.hpp"
#include "core/runtime/context.hpp"
#include "tiles/fronts/narrow_band.hpp"
#include "tiles/sparse/sparse_plan.hpp"

namespace tegula::detail {
namespace {

// What it takes to find a band's order and tiles, or an order by minimum degree.
constexpr double search_seconds_per_edge = 3e-7;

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

void offer_tree(TilingSearch& search, const Graph& graph, const FillReducingOrder& found, int threads,
                Index half_bandwidth) {
  // A postorder keeps each subtree in few tiles.
  const auto order = std::make_shared<const Order>(EliminationTree(graph, found.order, threads).order());
  const std::vector<Index> sizes = search.tile_sizes(half_bandwidth);
  for (const Index size : sizes) {
    // Each size takes a pass over the matrix, and none fits the structure as it may a band's.
    if (sizes.size() > 1 && !std::has_single_bit(static_cast<std::uint64_t>(size))) continue;
    const Partition cuts = Partition::uniform(graph.size(), size);
    search.offer(found.ordering, order, {cuts, graph.quotient(*order, cuts)});
  }
}

class ShapeSearch {
 public:
  ShapeSearch(const Context& context, const Graph& graph, const AnalysisRequest& request)
      : context_(context), graph_(graph), request_(request), wanted_(request.ordering) {}

  FactorShape choose() {
    const bool wants_tree = wanted_ >= Ordering::amd;
    // Exchanges would undo what a tree gains.
    const bool exchanges_rows =
        request_.layout.structure == Structure::general && request_.pivoting == Pivoting::partial;
    if (!request_.may_have_fronts || exchanges_rows || request_.layout.owner || graph_.size() == 0)
      return in_tiles(wants_tree || (wanted_ == Ordering::automatic && !exchanges_rows));
    if (wants_tree) return planned(tree_of_fronts());
    const bool is_reordered = wanted_ != Ordering::natural && wanted_ != Ordering::automatic;
    const BandOrder band =
        together([&] { return is_reordered ? band_order(graph_) : natural_order(graph_); });
    const BandShape shape{graph_.size(), band.half_bandwidth, band.arrow};
    if (is_narrow(shape, request_.layout) && (wanted_ != Ordering::automatic || is_best_as_it_is(shape))) {
      FactorShape narrow{wanted_};
      narrow.fronts = together([&] { return plan_for_band(context_, shape, band.order, narrow.ordering); });
      return narrow;
    }
    if (wanted_ != Ordering::automatic || (!is_narrow(shape, request_.layout) && is_well_filled(band)))
      return in_tiles(false);
    return sooner_than_tree(band);
  }

 private:
  [[nodiscard]] double edges() const { return static_cast<double>(graph_.edges()); }
  [[nodiscard]] double search_seconds() const { return search_seconds_per_edge * (edges() + graph_.size()); }
  [[nodiscard]] int threads() const { return context_.resources().threads(); }

  template <class Work>
  [[nodiscard]] std::invoke_result_t<Work> together(const Work& work) const {
    std::optional<std::invoke_result_t<Work>> result;
    context_.communicator().together([&] { result.emplace(work()); });
    return std::move(result.value());  // NOLINT(bugprone-unchecked-optional-access): it throws
  }

  // A band's tiles are all as large as its widest part needs, so the envelope alone does not tell.
  [[nodiscard]] bool is_well_filled(const BandOrder& band) const {
    const double n = graph_.size();
    const auto width = static_cast<double>(band.half_bandwidth);
    return 2 * edges() >=
           std::max(band.envelope, width * (n - width / 2) / 4) + static_cast<double>(band.arrow) * n;
  }

  // No other order would have much less fill, or save as long as it takes to find. The user's own also fails
  // at the pivot that LAPACK would name.
  [[nodiscard]] bool is_best_as_it_is(const BandShape& band) const {
    constexpr double few_seconds = 5e-4;
    const auto others = static_cast<double>(band.half_bandwidth + band.arrow);
    const auto pivots = static_cast<double>(pivots_in_band(band));
    return 3 * (edges() + graph_.size()) >= others * graph_.size() ||
           front_seconds(pivots, others) * graph_.size() / pivots <= few_seconds;
  }

  [[nodiscard]] FactorShape in_tiles(bool tries_tree) const {
    TilingSearch search =
        together([&] { return TilingSearch(context_, graph_.size(), request_.layout, wanted_); });
    const Index half_bandwidth = wanted_ >= Ordering::amd ? 0 : together([&] { return offer_bands(search); });
    // It is left out only where it would take over a second, and longer than the factorization that it might
    // shorten.
    if (tries_tree && search_seconds() < std::max(1.0, search.best_seconds())) {
      const CompressedGraph graph = together([&] { return CompressedGraph(graph_, threads()); });
      FillReducingOrder found = agreed_order(context_, graph, wanted_);
      context_.communicator().together([&] {
        found.order = graph.expanded(found.order);
        offer_tree(search, graph_, found, threads(), std::min<Index>(half_bandwidth, longest_side_for_cores));
      });
    }
    Tiling best = together([&] { return search.best(); });
    return {best.ordering, std::move(best)};
  }

  Index offer_bands(TilingSearch& search) const {
    const BandOrder band = wanted_ == Ordering::natural ? natural_order(graph_) : band_order(graph_);
    const bool natural = std::ranges::is_sorted(band.order);
    if (wanted_ == Ordering::automatic && !natural)
      offer_band(search, Ordering::natural, graph_, natural_order(graph_));
    offer_band(search, natural && wanted_ != Ordering::rcm ? Ordering::natural : Ordering::rcm, graph_, band);
    return band.half_bandwidth;
  }

  using OrderedTree = std::pair<Ordering, CostedTree>;

  [[nodiscard]] OrderedTree tree_of_fronts() const {
    const CompressedGraph graph = together([&] { return CompressedGraph(graph_, threads()); });
    const FillReducingOrder found = agreed_order(context_, graph, wanted_);
    return together([&] {
      FrontTree tree =
          fronts_of_graph(graph, EliminationTree(graph.graph(), found.order, threads()), threads());
      return OrderedTree{found.ordering, CostedTree(context_, std::move(tree), request_.layout.tile)};
    });
  }

  [[nodiscard]] FactorShape planned(OrderedTree found) const {
    return {found.first, std::nullopt, together([&] {
              return std::make_shared<const FrontPlan>(context_, std::move(found.second),
                                                       request_.layout.grid);
            })};
  }

  // A band's tiles run at the rate of a dense matrix, so they may win with somewhat more flops. A band is at
  // least about half as wide as a front is tall.
  [[nodiscard]] FactorShape sooner_than_tree(const BandOrder& natural) const {
    constexpr double most_more_flops = 3;
    // A GPU is through a few large tiles sooner than through a chain of fronts, but they are mostly zeros.
    constexpr double most_more_entries = 10;
    constexpr double likely_factorizations = 10;
    constexpr double few_seconds = 0.02;
    OrderedTree tree = tree_of_fronts();
    const FrontCosts& costs = tree.second.costs;
    const double seconds = tree.second.limits.seconds;
    const double least_band_flops = std::min(natural.work, graph_.size() * std::pow(costs.tallest, 2) / 4);
    if (costs.tallest <= widest_narrow_band || least_band_flops > most_more_flops * costs.flops ||
        seconds < std::max(few_seconds, search_seconds() / likely_factorizations))
      return planned(std::move(tree));
    const double room = context_.budget().bytes_at_start() * context_.communicator().size() / sizeof(double);
    std::optional<FactorShape> band;
    try {
      band = in_tiles(false);
    } catch (const OutOfResources&) {
      return planned(std::move(tree));
    }
    const CostEstimate estimate =
        band->tiling.value().estimate;  // NOLINT(bugprone-unchecked-optional-access): it throws
    if (estimate.entries > std::min(room, most_more_entries * costs.entries)) return planned(std::move(tree));
    if (estimate.seconds < seconds) return std::move(*band);
    FactorShape fronts = planned(std::move(tree));
    return fronts.fronts->peak_entries(true) * context_.communicator().size() > room ? std::move(*band)
                                                                                     : fronts;
  }

  const Context& context_;
  const Graph& graph_;
  const AnalysisRequest& request_;
  Ordering wanted_;
};

}  // namespace

// One rank orders, since the program around us could have seeded Scotch differently on each.
FillReducingOrder agreed_order(const Context& context, const CompressedGraph& graph, Ordering wanted) {
  const Communicator& ranks = context.communicator();
  FillReducingOrder found;
  ranks.together([&] {
    found = ranks.rank() == 0 ? fill_reducing_order(graph, wanted, context.resources().threads())
                              : FillReducingOrder{Order(graph.graph().size())};
  });
  ranks.merge(found.order);
  found.ordering = ranks.any(found.ordering == Ordering::nested) ? Ordering::nested : Ordering::amd;
  return found;
}

FactorShape choose_shape(const Context& context, const Graph& graph, const AnalysisRequest& request) {
  return ShapeSearch(context, graph, request).choose();
}

}  // namespace tegula::detail
