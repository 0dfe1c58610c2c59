#pragma once

#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "core/base/anywhere.hpp"
#include "tegula/types.hpp"

namespace tegula::detail {

struct Point {
  double x = 0;
  double y = 0;
  double z = 0;

  TEGULA_ANYWHERE double operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  bool operator==(const Point&) const = default;
};

/// A point, its row of the matrix, and that row's diagonal entry. A negative row pads a block to its size.
struct Site {
  double x = 0;
  double y = 0;
  double z = 0;
  Index row = -1;
  double diagonal = 0;

  [[nodiscard]] TEGULA_ANYWHERE Point place() const { return {x, y, z}; }
};

/// The least box around some points, of which it starts with none.
struct Box {
  Point low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Point high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  TEGULA_ANYWHERE void join(const Box& other) {
    low = {least(low.x, other.low.x), least(low.y, other.low.y), least(low.z, other.low.z)};
    high = {greatest(high.x, other.high.x), greatest(high.y, other.high.y), greatest(high.z, other.high.z)};
  }
  [[nodiscard]] TEGULA_ANYWHERE double side(int axis) const { return high[axis] - low[axis]; }
  [[nodiscard]] TEGULA_ANYWHERE double centre(int axis) const { return (low[axis] + high[axis]) / 2; }
  [[nodiscard]] TEGULA_ANYWHERE int longest_axis() const {
    return side(0) >= greatest(side(1), side(2)) ? 0 : side(1) >= side(2) ? 1 : 2;
  }
  /// From its centre to a corner.
  [[nodiscard]] TEGULA_ANYWHERE double squared_radius() const {
    return sum_of_squares([&](int axis) { return side(axis) / 2; });
  }
  [[nodiscard]] TEGULA_ANYWHERE double squared_distance_of_centres(const Box& other) const {
    return sum_of_squares([&](int axis) { return centre(axis) - other.centre(axis); });
  }
  [[nodiscard]] TEGULA_ANYWHERE double squared_gap(const Box& other) const {
    return sum_of_squares([&](int axis) {
      return greatest(0.0, greatest(low[axis] - other.high[axis], other.low[axis] - high[axis]));
    });
  }

 private:
  template <class Term>
  TEGULA_ANYWHERE static double sum_of_squares(Term term) {
    return term(0) * term(0) + term(1) * term(1) + term(2) * term(2);
  }
};

/// Where a cell starts among a tree's points, and how many it has.
TEGULA_ANYWHERE inline Index start_of(Index points, int level, int cell) { return cell * points >> level; }
TEGULA_ANYWHERE inline int points_in(Index points, int level, int cell) {
  return static_cast<int>(start_of(points, level, cell + 1) - start_of(points, level, cell));
}

/// Points, halved at the median of their box's longest side until no part has more than a leaf's. Level 0 is
/// the root, and the children of cell c are 2c and 2c + 1 on the next level.
class ClusterTree {
 public:
  /// The boxes go level by level.
  ClusterTree(std::vector<Site> sites, std::vector<Box> boxes);

  /// The leaves' level.
  [[nodiscard]] int depth() const { return depth_; }
  static int cells_on(int level) { return 1 << level; }
  /// Those of each cell are adjacent.
  [[nodiscard]] const std::vector<Site>& sites() const { return sites_; }
  [[nodiscard]] Index start(int level, int cell) const { return start_of(std::ssize(sites_), level, cell); }
  [[nodiscard]] int cell_at(int level, Index place) const {
    return static_cast<int>((((place + 1) << level) - 1) / std::ssize(sites_));
  }
  [[nodiscard]] std::span<const Site> sites_in(int level, int cell) const {
    return {sites_.begin() + start(level, cell), sites_.begin() + start(level, cell + 1)};
  }
  [[nodiscard]] const Box& box(int level, int cell) const { return boxes_[cells_on(level) - 1 + cell]; }
  /// Whether the largest tenth of the leaves are over four times as wide as the smallest.
  [[nodiscard]] bool is_uneven() const;

 private:
  std::vector<Site> sites_;
  std::vector<Box> boxes_;
  int depth_ = 0;
};

/// For each cell of a level, some of that level's cells.
struct CellLists {
  std::vector<Index> starts{0};
  std::vector<int> cells;

  std::span<const int> operator[](int cell) const {
    return {cells.begin() + starts[cell], cells.begin() + starts[cell + 1]};
  }
};

/// By level, the children of a cell's parent's near cells. Each cell is the first of its own near ones.
struct Partners {
  /// Cells are far if the squared distance of their centres is at least `admissibility` times the sum of
  /// their squared radii.
  Partners(const ClusterTree& tree, double admissibility);

  std::vector<std::shared_ptr<const CellLists>> near;
  std::vector<std::shared_ptr<const CellLists>> far;
};

}  // namespace tegula::detail
