#pragma once

#include "tiles/fronts/front_part.hpp"
#include "tiles/matrix/geometry.hpp"
#include "tiles/sparse/locator.hpp"

namespace tegula::detail {

/// A tree of fronts with what its cost is known from, before it is cut into parts.
struct CostedTree {
  CostedTree(const Context& context, FrontTree fronts, Index tile);

  FrontTree tree;
  /// The user's row at each place is the tree's order, and this leads back.
  std::vector<Vertex> places;
  /// The front that has each place for a pivot.
  std::vector<Vertex> pivot_fronts;
  std::vector<FrontSite> sites;
  FrontCosts costs;
  FrontLimits limits;
};

/// Where a factor in fronts is, for any values of any type. Every rank has all of it.
///
/// The factor is one matrix of tiles, whose pattern is block diagonal. A large front is a dense triangle in
/// it, with its update; a group is two tiles on the diagonal, each a plain array. The parts are in the order
/// of their submission.
class FrontPlan {
 public:
  /// Throws OutOfResources if there would be too many tiles. The grid, if any, is for fronts on all ranks.
  /// With pivoting, tiles hold whole runs of pivots.
  FrontPlan(const Context& context, CostedTree costed, Grid grid, Pivoting pivoting = Pivoting::none);

  [[nodiscard]] const FrontTree& tree() const { return costed_.tree; }
  [[nodiscard]] Index order() const { return std::ssize(tree().order); }
  [[nodiscard]] const FrontCosts& costs() const { return costed_.costs; }
  [[nodiscard]] const FrontLimits& limits() const { return costed_.limits; }
  [[nodiscard]] const std::vector<FrontPart>& parts() const { return parts_; }
  [[nodiscard]] const FrontSite& site(Vertex front) const { return costed_.sites[front]; }
  /// Of the user's row, in the order of elimination; and the front that has it for a pivot.
  [[nodiscard]] Vertex place_of(Index row) const { return costed_.places[row]; }
  [[nodiscard]] Vertex front_of(Index row) const { return costed_.pivot_fronts[place_of(row)]; }

  [[nodiscard]] const Geometry& geometry() const { return *geometry_; }
  /// Which of its rank's GPUs has each tile, or null.
  [[nodiscard]] const Distribution& homes() const { return homes_; }
  [[nodiscard]] const FrontPart& part_at(TileIndex tile) const { return parts_[part_of_tile_[number(tile)]]; }
  /// Whether a tile holds columns of the factor, and no update.
  [[nodiscard]] bool is_panel(TilePosition tile) const;
  [[nodiscard]] int rank_of(const FrontPart& part) const { return part.first_worker / gpus_; }
  [[nodiscard]] int gpu_of(const FrontPart& part) const { return part.first_worker % gpus_; }
  /// The rows of the largest tile of a large front, or else of the tallest front.
  [[nodiscard]] Index largest_tile() const { return largest_tile_; }
  /// The most entries that any rank holds at once, in whatever order the tasks run: if it keeps the factor,
  /// and if it drops each part's columns once they are used.
  [[nodiscard]] double peak_entries(bool keeps_factor) const { return keeps_factor ? peak_ : streamed_peak_; }

  /// The rows of the vectors of a solve, as FrontPart names them. The first has them in its own order.
  [[nodiscard]] const Partition& pivot_rows() const { return *pivot_rows_; }
  [[nodiscard]] const Partition& update_rows() const { return *update_rows_; }
  /// The user's number for a pivot of a diagonal tile.
  [[nodiscard]] Index pivot_at(TileIndex tile, Index pivot) const;

  /// Where the factor has entry (row, column) of the user's numbering, or else the transposed one.
  [[nodiscard]] std::optional<Located> locate(Index row, Index column) const;
  /// Calls `visit(front, row, column, block)` for each dense block of a panel that this tile has, with the
  /// front's row and column at which it starts.
  void for_each_panel_in(TilePosition tile, const RawBlock& entries,
                         const std::function<void(Vertex, int, int, const RawBlock&)>& visit) const;

 private:
  void share_out(int workers);
  void put_in_sequence();
  std::vector<GroupSizes> lay_out_parts(int threads);
  void pace(const std::vector<GroupSizes>& sizes);
  void list_segments(FrontPart& part) const;
  void cut_factor(const std::vector<GroupSizes>& sizes, Grid grid);
  void cut_vectors(const std::vector<GroupSizes>& sizes);
  void find_peaks(int ranks);

  CostedTree costed_;
  /// Among which a rank's tiles are distributed.
  int gpus_;
  int ranks_;
  std::vector<FrontPart> parts_;
  std::vector<int> part_of_tile_;
  std::optional<Geometry> geometry_;
  Distribution homes_;
  std::optional<Partition> pivot_rows_;
  std::optional<Partition> update_rows_;
  Index largest_tile_ = 0;
  double peak_ = 0;
  double streamed_peak_ = 0;
};

/// For a Hermitian matrix, or a triangular factor, in these fronts.
Locator locator_of(std::shared_ptr<const FrontPlan> plan, Structure structure);

}  // namespace tegula::detail
