#include "tegula/tiles/tiling.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "tegula/core/context.hpp"
#include "tegula/core/error.hpp"

namespace tegula::detail {
namespace {

constexpr Index smallest_tile = 32;
constexpr Index largest_tile_on_cores = 768;
constexpr Index largest_tile_on_gpus = 2560;
// A band that is more tiles wide than this is bound by submission.
constexpr Index most_tiles_across = 256;
// Forecasts are rough, and the user's own order fails at the pivot that LAPACK would name, so another has to
// be clearly better.
constexpr double least_gain = 1.05;
constexpr double least_seconds_saved = 5e-4;
constexpr double penalty_for_not_fitting = 1e6;
constexpr double never = std::numeric_limits<double>::infinity();

// The first, the last, the second, and so on. Each is an end of the band that remains, so none adds fill.
Order from_both_ends(Vertex tiles, Index arrow_tiles) {
  const auto band = static_cast<Vertex>(tiles - arrow_tiles);
  Order order(tiles);
  for (Vertex k = 0; k < tiles; ++k) order[k] = k >= band ? k : k % 2 == 0 ? k / 2 : band - 1 - k / 2;
  return order;
}

}  // namespace

TilingSearch::TilingSearch(const Context& context, Index n, const Layout& layout, Ordering wanted)
    : context_(context), layout_(layout), wanted_(wanted) {
  check_layout(context, n, n, layout);
  if (stored_triangle(layout.structure) && !is_hermitian(layout.structure))
    throw InvalidInput(
        "a band, block or sparse matrix needs the structure general, hermitian_lower or hermitian_upper");
  const double ranks = context.communicator().size();
  hardware_ = {ranks * static_cast<double>(context.common().cpus),
               ranks * static_cast<double>(context.common().gpus), ranks};
  // The diagonal tiles, before any work that grows with n.
  const auto rows = static_cast<double>(n);
  const auto tile =
      static_cast<double>(layout.tile > 0 ? std::min(layout.tile, std::max<Index>(n, 1)) : smallest_tile);
  context.require_room(bytes_on_a_rank({.entries = rows * tile, .tiles = rows / tile}));
  if (n > std::numeric_limits<Vertex>::max()) {
    throw InvalidInput(fmt::format("a band, block or sparse matrix can have at most {} rows, not {}",
                                   std::numeric_limits<Vertex>::max(), n));
  }
}

double TilingSearch::best_seconds() const { return best_ ? best_->score : never; }

std::vector<Index> TilingSearch::tile_sizes(Index half_bandwidth) const {
  if (layout_.tile > 0) return {layout_.tile};
  const bool with_gpus = hardware_.gpus > 0;
  // Pivoting widens the band.
  const Index panel_rows = layout_.structure == Structure::general ? 2 * half_bandwidth : 0;
  const Index largest = std::min(with_gpus ? largest_tile_on_gpus : largest_tile_on_cores,
                                 largest_tile_within_caps(context_.common(), panel_rows));
  // Tiny tiles would shut the GPU out of a band that is wide enough for it.
  const Index least = std::min(
      largest, with_gpus && half_bandwidth > longest_tiny_side ? longest_tiny_side + 1 : smallest_tile);
  std::vector<Index> sizes;
  for (Index size = largest; size >= std::clamp(half_bandwidth / most_tiles_across, least, largest);
       size -= size > longest_side_for_cores ? 64 : 16) {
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
  if (wanted_ != Ordering::both_ends) offer(ordering, order, cutting);
  if (!wants(Ordering::both_ends)) return;
  Order tile_order = from_both_ends(cutting.tiles.size(), cutting.arrow_tiles);
  std::vector<Index> starts{0};
  for (const Vertex tile : tile_order) starts.push_back(starts.back() + cutting.cuts.size(TileIndex{tile}));
  Graph tiles = cutting.tiles.quotient(tile_order, Partition::uniform(cutting.tiles.size(), 1));
  consider({Ordering::both_ends,
            order,
            {Partition(std::move(starts)), std::move(tiles)},
            std::move(tile_order),
            cutting.cuts.starts()});
}

void TilingSearch::consider(Candidate candidate) {
  candidate.forecast = forecast(candidate.cutting.tiles, candidate.cutting.cuts, hardware_, best_seconds());
  candidate.score = candidate.forecast.seconds;
  if (candidate.ordering != Ordering::natural)
    candidate.score = candidate.score * least_gain + least_seconds_saved;
  if (bytes_on_a_rank(candidate.forecast) > context_.common().bytes)
    candidate.score *= penalty_for_not_fitting;
  if (!best_ || candidate.score < best_->score) best_ = std::move(candidate);
}

double TilingSearch::bytes_on_a_rank(const Forecast& forecast) const {
  const double triangles = layout_.structure == Structure::general ? 2 : 1;
  return triangles * (forecast.entries * sizeof(double) + forecast.tiles * bytes_per_tile) / hardware_.ranks;
}

Tiling TilingSearch::best() const {
  const auto& [ordering, order, cutting, tile_order, first_starts, cost, score] = *best_;
  if (!std::isfinite(score) || cost.tiles * bytes_per_tile / hardware_.ranks > context_.common().bytes) {
    context_.require_room(bytes_on_a_rank(cost));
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
  return {{cuts, cuts, std::move(pattern), distribution_of(layout_, context_.communicator().size())},
          ordering,
          cost};
}

}  // namespace tegula::detail
