#pragma once

// The tree of fronts is cut into parts, each of which is a large front or a group of small ones. They form a
// tree again, and all that is above a large front is large.

#include <optional>

#include "core/tuning/front_tuning.hpp"
#include "tiles/fronts/front_tree.hpp"
#include "tiles/fronts/group_layout.hpp"

namespace tegula::detail {

/// The cuts of a large front's rows: its pivots evenly, and then its other rows.
struct FrontCuts {
  int pivots = 0;
  int others = 0;
  int pivot_size = 1;
  int other_size = 1;

  [[nodiscard]] int of_pivots() const { return divided_up(pivots, pivot_size); }
  [[nodiscard]] int count() const { return of_pivots() + divided_up(others, other_size); }
  [[nodiscard]] int start(int k) const {
    return k < of_pivots() ? k * pivot_size : pivots + std::min(others, (k - of_pivots()) * other_size);
  }
  [[nodiscard]] int size(int k) const { return start(k + 1) - start(k); }
  [[nodiscard]] int holding(int row) const {
    return row < pivots ? row / pivot_size : of_pivots() + (row - pivots) / other_size;
  }
};

/// Neighbouring rows of a child's update that are in one of the child's tiles, and go to one of a large
/// front's.
struct Segment {
  /// The child front, and the part that has it.
  Vertex front = 0;
  int part = 0;
  /// Among the child's other rows.
  int first = 0;
  int count = 0;
  int parent_tile = 0;
  /// Where the large front's indices say which of its rows these are.
  int indices = 0;
};

struct FrontPart {
  static constexpr int no_parent = -1;

  /// In the order of their elimination.
  Order fronts;
  /// Those whose parents are in another part.
  Order roots;
  bool is_large = false;
  int parent = no_parent;
  std::vector<int> children;

  /// An earlier part that a group waits for, so that only so many updates exist at once.
  std::optional<int> pacer;

  /// Its first column of tiles in the factor. A group has its panels there, and its updates in the next.
  Index first_tile = 0;
  /// The same in the two vectors of a solve: that of all pivots, and that of all parts' updates.
  Index first_of_pivots = 0;
  Index first_of_updates = 0;
  /// The workers that share it: GPUs counted over all ranks, or else ranks.
  int first_worker = 0;
  int workers = 1;

  /// A large front has only the indices of this.
  GroupLayout group;
  /// For a large front and its children, in the factor and in a solve.
  FrontCuts tiles;
  FrontCuts blocks;
  std::vector<Segment> tile_segments;
  std::vector<Segment> block_segments;
};

/// What the parts know of each front.
struct FrontSite {
  Vertex parent = FrontTree::no_parent;
  int part = 0;
  /// In a group: its number, and as in SmallFront. The last two are only for a root.
  int number = 0;
  int panel = 0;
  int update = 0;
  int vector = 0;
};

/// Gives each part its fronts, its roots and its relatives, and each site its part. Parts are in postorder.
std::vector<FrontPart> parts_of(const FrontTree& tree, std::vector<FrontSite>& sites,
                                const FrontLimits& limits);

/// What a group's tiles take.
struct GroupSizes {
  Index panels = 0;
  Index updates = 0;
  Index update_rows = 0;
};

/// Puts a group's fronts in order, and finds their sites. A GPU goes by levels, and a core depth first.
GroupSizes arrange_group(const FrontTree& tree, FrontPart& part, std::vector<FrontSite>& sites,
                         bool by_levels);
/// Once it and its children have been arranged.
GroupLayout layout_of_group(const FrontTree& tree, const std::vector<FrontPart>& parts, const FrontPart& part,
                            const std::vector<FrontSite>& sites, bool by_levels);

/// Appends the parent's rows that are the child's other rows.
void append_rows_in_parent(const FrontTree& tree, Vertex child, Vertex parent, std::vector<int>& rows);

}  // namespace tegula::detail
