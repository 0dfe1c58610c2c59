#include "tegula/sparse.hpp"

#include <fmt/format.h>

#include "core/base/anywhere.hpp"
#include "core/base/internals.hpp"
#include "core/base/threads.hpp"
#include "core/runtime/context.hpp"
#include "tegula/error.hpp"
#include "tiles/sparse/distributed_pattern.hpp"
#include "tiles/sparse/sparse_plan.hpp"

namespace tegula {

using namespace detail;

namespace {

// Every rank gets the whole graph, which has no values and takes 8 bytes for each edge. An entry outside the
// stored triangle adds none, as the transposed one must be listed too.
Graph graph_of(const Communicator& ranks, const SparsePattern& pattern, Structure structure,
               bool distributed) {
  struct Edge {
    Vertex row;
    Vertex column;
  };
  const auto for_each_listed = [&](const auto& visit) {
    for_each_entry(pattern, [&](Index /*k*/, Index i, Index j) {
      if (!is_outside(structure, i, j)) visit(i, j);
    });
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

// By a sum of hashes. A false match would only leave an unpaired entry ignored, and not refused.
bool is_symmetric(const SparsePattern& pattern, int threads) {
  std::atomic<std::uint64_t> total = 0;
  in_stretches(threads, check_outline(pattern), [&](Index first, Index end) {
    std::uint64_t sum = 0;
    for_each_entry(pattern, first, end, [&](Index /*k*/, Index i, Index j) {
      sum += static_cast<std::uint64_t>(i - j) * hashed(std::min(i, j) << 32U | std::max(i, j));
    });
    total += sum;
  });
  return total == 0;
}

// `numbered` says that the pattern's entries are in the user's order.
void refuse_unpaired(const SparsePattern& pattern, bool numbered, const auto& is_lone) {
  for_each_entry(pattern, [&](Index k, Index i, Index j) {
    if (!is_lone(k, i, j)) return;
    throw InvalidInput(
        fmt::format("{0} is at ({1}, {2}), outside the triangle that the layout names, and ({2}, "
                    "{1}) is not listed",
                    numbered ? fmt::format("entry {}", k + 1) : "an entry", i + 1, j + 1));
  });
}

std::shared_ptr<const SparsePlan> planned(const Context& context, const SparsePattern& listed,
                                          const AnalysisRequest& request, FactorShape shape) {
  const Communicator& ranks = context.communicator();
  const Structure structure = request.layout.structure;
  const int threads = context.resources().threads();
  const Geometry& geometry = shape.tiling ? shape.tiling->geometry : shape.fronts->geometry();
  Locator locate;
  ranks.together([&] {
    locate =
        shape.tiling ? locator_of(geometry, structure) : locator_of(shape.fronts, Structure::hermitian_lower);
  });
  std::optional<OwnPlaces> own;
  if (is_distributed(ranks, listed)) own.emplace(own_places(ranks, listed, geometry, locate));
  const SparsePattern pattern = own ? own->pattern() : listed;
  std::shared_ptr<SparsePlan> plan;
  ranks.together([&] {
    const bool has_two_sides = shape.fronts && structure == Structure::general;
    const auto of_side = [&](int side) -> Locator {
      return [&, side](Index i, Index j) {
        const std::optional<Located> found = locate(i, j);
        return found && found->is_transposed == (side == 1) ? found : std::nullopt;
      };
    };
    // It refers to the plan, which stays where it is.
    const auto lines = shape.fronts ? std::span(shape.fronts->tree().order) : std::span<const Vertex>();
    EntryMap map(pattern, geometry.pattern, has_two_sides ? of_side(0) : locate, structure, threads,
                 is_hermitian(structure) && is_symmetric(pattern, threads), lines);
    if (const std::optional<Index> lone = map.keep_stored_triangle(threads);
        lone || (map.outside() && !has_two_sides))
      refuse_unpaired(pattern, !own, [&](Index k, Index i, Index j) {
        return k == lone || map.outside() == std::pair{i, j};
      });
    plan.reset(new SparsePlan{request, std::move(shape), std::move(map),
                              own ? std::optional(std::move(own->routing())) : std::nullopt});
    if (has_two_sides && request.only_sides != 1)
      plan->upper.emplace(pattern, geometry.pattern, of_side(1), structure, threads, false, lines)
          .keep_stored_triangle(threads);
    if (!plan->shape.fronts || request.only_sides) return;
    plan->rows.resize(plan->map.count());
    plan->columns.resize(plan->map.count());
    in_stretches(threads, plan->map.count(), [&](Index first, Index end) {
      for_each_entry(pattern, first, end, [&](Index k, Index i, Index j) {
        plan->rows[k] = static_cast<Vertex>(i);
        plan->columns[k] = static_cast<Vertex>(j);
      });
    });
  });
  return plan;
}

}  // namespace

SparseAnalysis detail::dense_analysis(const std::shared_ptr<Context>& context, const SparsePattern& pattern,
                                      const Layout& layout) {
  Tiling tiling{dense_geometry(*context, pattern.rows, pattern.columns, layout, 0), Ordering::natural, {}};
  return Internals::make<SparseAnalysis>(
      context, planned(*context, pattern, {layout}, {Ordering::natural, std::move(tiling)}));
}

SparseAnalysis detail::analysis_in(const std::shared_ptr<Context>& context, const SparsePattern& pattern,
                                   FactorShape fronts, int sides) {
  return Internals::make<SparseAnalysis>(
      context,
      planned(*context, pattern, {.layout = {Structure::general}, .only_sides = sides}, std::move(fronts)));
}

SparseAnalysis detail::analysis_for(const std::shared_ptr<Context>& context, const SparsePattern& pattern,
                                    const AnalysisRequest& request) {
  const Communicator& ranks = context->communicator();
  const bool distributed = is_distributed(ranks, pattern);
  ranks.together([&] {
    check_pattern(pattern);
    if (pattern.rows != pattern.columns)
      throw InvalidInput(fmt::format("a {} x {} matrix is not square", pattern.rows, pattern.columns));
    check_structured(*context, pattern.rows, request.layout);
  });
  FactorShape shape =
      choose_shape(*context, graph_of(ranks, pattern, request.layout.structure, distributed), request);
  return Internals::make<SparseAnalysis>(context, planned(*context, pattern, request, std::move(shape)));
}

SparseAnalysis::SparseAnalysis(Runtime& runtime, const SparsePattern& pattern, const Layout& layout,
                               Ordering ordering, Pivoting pivoting)
    : SparseAnalysis(analysis_for(Internals::context(runtime), pattern, {layout, ordering, pivoting})) {}

Ordering SparseAnalysis::ordering() const { return plan_->shape.ordering; }

Index SparseAnalysis::tile() const {
  const auto& [ordering, tiling, fronts] = plan_->shape;
  return tiling ? tiling->geometry.rows.largest_size() : fronts->largest_tile();
}

Index SparseAnalysis::factor_entries() const {
  const auto& [ordering, tiling, fronts] = plan_->shape;
  return static_cast<Index>(tiling ? tiling->estimate.entries : fronts->costs().entries);
}

double SparseAnalysis::flops() const {
  const auto& [ordering, tiling, fronts] = plan_->shape;
  return tiling ? tiling->estimate.flops : fronts->costs().flops;
}

}  // namespace tegula
