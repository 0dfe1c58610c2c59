#pragma once

#include <mutex>

#include "core/mpi/routing.hpp"
#include "tiles/banded/tiling.hpp"
#include "tiles/fronts/front_plan.hpp"
#include "tiles/sparse/entry_map.hpp"

namespace tegula::detail {

/// What an analysis is asked for.
struct AnalysisRequest {
  Layout layout;
  Ordering ordering = Ordering::automatic;
  Pivoting pivoting = Pivoting::partial;
  /// Only Cholesky has fronts, and only in the matrix's own precision.
  bool may_have_fronts = true;
};

/// How a factor is to be stored: in a pattern of tiles, or else in fronts.
struct FactorShape {
  Ordering ordering = Ordering::natural;
  std::optional<Tiling> tiling = std::nullopt;
  std::shared_ptr<const FrontPlan> fronts = nullptr;
};

/// The one that is estimated to be factored soonest. Collective.
FactorShape choose_shape(const Context& context, const Graph& graph, const AnalysisRequest& request);

/// What a SparseAnalysis holds.
struct SparsePlan {
  AnalysisRequest request;
  FactorShape shape;
  /// Of the whole list, or else of this rank's own places, to which the routing leads.
  EntryMap map;
  std::optional<Routing> routing;

  /// With fronts: the list that was mapped, and its analysis in tiles, once a call has needed those.
  std::vector<Vertex> rows = {};
  std::vector<Vertex> columns = {};
  mutable std::mutex making_tiles = {};
  mutable std::shared_ptr<const SparsePlan> in_tiles = nullptr;
};

/// Collective.
SparseAnalysis analysis_for(const std::shared_ptr<Context>& context, const SparsePattern& pattern,
                            const AnalysisRequest& request);
/// One for a checked pattern that leaves no tile out, and so needs no order.
SparseAnalysis dense_analysis(const std::shared_ptr<Context>& context, const SparsePattern& pattern,
                              const Layout& layout);

}  // namespace tegula::detail
