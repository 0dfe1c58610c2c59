#pragma once

#include <mutex>

#include "core/mpi/routing.hpp"
#include "tiles/banded/tiling.hpp"
#include "tiles/fronts/front_plan.hpp"
#include "tiles/graph/orderings.hpp"
#include "tiles/sparse/entry_map.hpp"

namespace tegula::detail {

/// What an analysis is asked for.
struct AnalysisRequest {
  Layout layout;
  Ordering ordering = Ordering::automatic;
  Pivoting pivoting = Pivoting::partial;
  bool may_have_fronts = true;
  /// If set, nothing but a factorization with so many sides will read the matrix.
  std::optional<int> only_sides = std::nullopt;
};

/// How a factor is to be stored: in a pattern of tiles, or else in fronts.
struct FactorShape {
  Ordering ordering = Ordering::natural;
  std::optional<Tiling> tiling = std::nullopt;
  std::shared_ptr<const FrontPlan> fronts = nullptr;
};

/// The one that is estimated to be factored soonest. Collective.
FactorShape choose_shape(const Context& context, const Graph& graph, const AnalysisRequest& request);

/// The same on all ranks. Collective.
FillReducingOrder agreed_order(const Context& context, const CompressedGraph& graph, Ordering wanted);

/// What a SparseAnalysis holds.
struct SparsePlan {
  AnalysisRequest request;
  FactorShape shape;
  /// Of the whole list, or else of this rank's own places, to which the routing leads.
  EntryMap map;
  std::optional<Routing> routing;
  /// For a general matrix in fronts: what is above the diagonal in their order, which `map` then leaves out.
  std::optional<EntryMap> upper = std::nullopt;

  /// With fronts: the list that was mapped, and its analysis in tiles, once a call has needed those.
  std::vector<Vertex> rows = {};
  std::vector<Vertex> columns = {};
  mutable std::mutex making_tiles = {};
  mutable std::shared_ptr<const SparsePlan> in_tiles = nullptr;
};

/// Collective.
SparseAnalysis analysis_for(const std::shared_ptr<Context>& context, const SparsePattern& pattern,
                            const AnalysisRequest& request);
/// One for a checked general pattern that these fronts have room for, and a factor with so many sides.
SparseAnalysis analysis_in(const std::shared_ptr<Context>& context, const SparsePattern& pattern,
                           FactorShape fronts, int sides);
/// One for a checked pattern that leaves no tile out, and so needs no order.
SparseAnalysis dense_analysis(const std::shared_ptr<Context>& context, const SparsePattern& pattern,
                              const Layout& layout);

}  // namespace tegula::detail
