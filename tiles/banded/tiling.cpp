#include "tiles/banded/tiling.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "core/runtime/context.hpp"
#include "tegula/error.hpp"
#include "tiles/graph/dissection.hpp"

namespace tegula::detail {
namespace {

// Estimates are inexact, and the user's own order fails at the pivot that LAPACK would name, so another has
// to be clearly better.
constexpr double least_gain = 1.05;
constexpr double least_seconds_saved = 5e-4;
constexpr double least_seconds_saved_on_ranks = 5e-3;
constexpr double penalty_for_not_fitting = 1e6;
constexpr double never = std::numeric_limits<double>::infinity();

}  // namespace

void check_structured(const Context& context, Index n, const Layout& layout) {
  constexpr double least_bytes_per_row = 128;
  check_layout(context, n, n, layout);
  if (stored_triangle(layout.structure) && !is_hermitian(layout.structure))
    throw InvalidInput(
        "a band, block or sparse matrix needs the structure general, hermitian_lower or hermitian_upper");
  context.budget().require_room(least_bytes_per_row * static_cast<double>(n) / context.communicator().size());
  if (n > std::numeric_limits<Vertex>::max()) {
    throw InvalidInput(fmt::format("a band, block or sparse matrix can have at most {} rows, not {}",
                                   std::numeric_limits<Vertex>::max(), n));
  }
}

TilingSearch::TilingSearch(const Context& context, Index n, const Layout& layout, Ordering wanted)
    : context_(context), layout_(layout), wanted_(wanted), ranks_(context.communicator().size()) {
  // The diagonal tiles, before any work that grows with their number.
  const auto rows = static_cast<double>(n);
  const auto tile = static_cast<double>(layout.tile > 0 ? std::min(layout.tile, std::max<Index>(n, 1))
                                                        : smallest_band_tile);
  context.budget().require_room(bytes_on_a_rank({.entries = rows * tile, .tiles = rows / tile}));
}

double TilingSearch::best_seconds() const { return best_ ? best_->score : never; }

std::vector<Index> TilingSearch::tile_sizes(Index half_bandwidth) const {
  if (layout_.tile > 0) return {layout_.tile};
  // Pivoting widens the band.
  const Index panel_rows = layout_.structure == Structure::general ? 2 * half_bandwidth : 0;
  const auto [least, most] = context_.tuning().band_tiles(half_bandwidth, panel_rows);
  std::vector<Index> sizes;
  for (Index size = most; size >= least; size -= size > longest_side_for_cores ? 64 : 16) {
    sizes.push_back(size);
  }
  return sizes;
}

void TilingSearch::offer(Ordering ordering, const std::shared_ptr<const Order>& order,
                         const Cutting& cutting) {
  consider({ordering, order, cutting, {}, {}});
}

void TilingSearch::offer_band(Ordering ordering, const std::shared_ptr<const Order>& order,
                              const Cutting& cutting) {
  if (wanted_ != Ordering::both_ends && wanted_ != Ordering::dissection) offer(ordering, order, cutting);
  if (wants(Ordering::both_ends)) offer_runs(Ordering::both_ends, order, cutting, 2, 1);
  // The estimate does not know what pivoting would add.
  if (wanted_ != Ordering::dissection &&
      (wanted_ != Ordering::automatic || ranks_ == 1 || !is_hermitian(layout_.structure)))
    return;
  // From equal paths to equal flops.
  for (int outer_length = 1; outer_length <= (ranks_ > 2 ? 4 : 1); outer_length *= 2)
    offer_runs(Ordering::dissection, order, cutting, std::max(2, ranks_), outer_length);
}

void TilingSearch::offer_runs(Ordering ordering, const std::shared_ptr<const Order>& order,
                              const Cutting& cutting, int runs, double outer_length) {
  auto [tile_order, owners] = dissect(cutting.tiles, cutting.arrow_tiles, runs, outer_length);
  if (ordering != Ordering::dissection || ranks_ == 1 || layout_.owner || layout_.grid.rows > 0)
    owners.clear();
  std::vector<Index> starts{0};
  for (const Vertex tile : tile_order) starts.push_back(starts.back() + cutting.cuts.size(TileIndex{tile}));
  Graph tiles = cutting.tiles.quotient(tile_order, Partition::uniform(cutting.tiles.size(), 1));
  consider({ordering,
            order,
            {Partition(std::move(starts)), std::move(tiles)},
            std::move(tile_order),
            cutting.cuts.starts(),
            std::move(owners)});
}

void TilingSearch::consider(Candidate candidate) {
  candidate.estimate =
      estimate_cost(candidate.cutting.tiles, candidate.cutting.cuts, candidate.runs,
                    context_.tuning().crew_for(candidate.cutting.cuts.largest_size()), best_seconds());
  candidate.score = candidate.estimate.seconds;
  if (candidate.ordering != Ordering::natural)
    candidate.score =
        candidate.score * least_gain + (ranks_ > 1 ? least_seconds_saved_on_ranks : least_seconds_saved);
  if (bytes_on_a_rank(candidate.estimate) > context_.budget().bytes_at_start())
    candidate.score *= penalty_for_not_fitting;
  if (!best_ || candidate.score < best_->score) best_ = std::move(candidate);
}

double TilingSearch::bytes_on_a_rank(const CostEstimate& estimate) const {
  const double triangles = layout_.structure == Structure::general ? 2 : 1;
  return triangles * estimate.imbalance *
         (estimate.entries * sizeof(double) + estimate.tiles * bytes_per_tile) / ranks_;
}

Tiling TilingSearch::best() const {
  const auto& [ordering, order, cutting, tile_order, first_starts, runs, cost, score] = *best_;
  if (!std::isfinite(score) || cost.tiles * bytes_per_tile / ranks_ > context_.budget().bytes_at_start()) {
    context_.budget().require_room(bytes_on_a_rank(cost));
    throw OutOfResources("the factor has too many tiles; choose a larger tile size");
  }
  Order rows = tile_order.empty() && order ? *order : Order{};
  for (const Vertex tile : tile_order) {
    for (Index place = first_starts[tile]; place < first_starts[tile + 1]; ++place)
      rows.push_back(order ? (*order)[place] : static_cast<Vertex>(place));
  }
  const Partition cuts(cutting.cuts.starts(), std::move(rows));
  Pattern pattern = closed_pattern(cutting.tiles);
  if (layout_.structure == Structure::hermitian_upper) pattern = pattern.transposed();
  if (layout_.structure == Structure::general) pattern = pattern.symmetric();
  return {{cuts, cuts, std::move(pattern),
           runs.empty() ? distribution_of(layout_, ranks_) : by_runs(runs, ranks_), !runs.empty()},
          ordering,
          cost};
}

}  // namespace tegula::detail
