#pragma once

#include <functional>

#include "tiles/banded/symbolic.hpp"
#include "tiles/matrix/geometry.hpp"

namespace tegula::detail {

/// One way to cut a square matrix into tiles.
struct Cutting {
  Partition cuts;
  Graph tiles;
  /// The last tiles, which hold dense rows and stay last.
  Index arrow_tiles = 0;
};

struct Tiling {
  Geometry geometry;
  Ordering ordering = Ordering::natural;
  CostEstimate estimate;
};

/// Throws unless a band, block or sparse matrix can have this layout, and unless the least that any factor of
/// this order takes would fit.
void check_structured(const Context& context, Index n, const Layout& layout);

/// Finds, among the orders and tile sizes that it is offered, the one that will be factored soonest.
class TilingSearch {
 public:
  /// For checked arguments.
  TilingSearch(const Context& context, Index n, const Layout& layout, Ordering wanted);

  [[nodiscard]] bool wants(Ordering ordering) const {
    return wanted_ == Ordering::automatic || wanted_ == ordering;
  }
  [[nodiscard]] double best_seconds() const;

  /// The tile sizes worth trying for a band of this width, from the largest down. Those from 320 on are
  /// multiples of 64, and the others of 16, unless the user gave one.
  [[nodiscard]] std::vector<Index> tile_sizes(Index half_bandwidth) const;

  /// `order` is that of the rows that `cutting` cuts, or empty for the user's.
  void offer(Ordering ordering, const std::shared_ptr<const Order>& order, const Cutting& cutting);
  /// Offers a band in its own order, from both ends and dissected, as far as the user wants those.
  void offer_band(Ordering ordering, const std::shared_ptr<const Order>& order, const Cutting& cutting);

  /// Refuses a pattern that is too large to hold, whatever its tiles are to store.
  [[nodiscard]] Tiling best() const;

 private:
  struct Candidate {
    Ordering ordering;
    std::shared_ptr<const Order> order;
    Cutting cutting;
    /// If not empty, the tiles were taken in this order from cuts that started here.
    Order tile_order;
    std::vector<Index> first_starts;
    /// If not empty, the rank of each column before the arrow.
    std::vector<int> runs = {};
    CostEstimate estimate = {};
    double score = 0;
  };

  void offer_runs(Ordering ordering, const std::shared_ptr<const Order>& order, const Cutting& cutting,
                  int runs, double outer_length);
  void consider(Candidate candidate);
  [[nodiscard]] double bytes_on_a_rank(const CostEstimate& estimate) const;

  const Context& context_;
  Layout layout_;
  Ordering wanted_;
  int ranks_;
  std::optional<Candidate> best_;
};

}  // namespace tegula::detail
