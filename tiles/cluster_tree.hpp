#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "tegula/core/types.hpp"

namespace tegula::detail {

/// A point, and its row of the matrix. A negative row pads a block to its size.
struct Site {
  double x = 0;
  double y = 0;
  double z = 0;
  Index row = -1;

  [[nodiscard]] std::array<double, 3> place() const { return {x, y, z}; }
};

/// The least box around some points. Lengths are given squared.
struct Box {
  std::array<double, 3> low{};
  std::array<double, 3> high{};

  static Box around(std::span<const Site> sites);
  /// From its centre to a corner.
  [[nodiscard]] double radius() const;
  [[nodiscard]] double between_centres(const Box& other) const;
  [[nodiscard]] double gap(const Box& other) const;
};

/// Points, halved at the median of their box's longest side until no part has more than a leaf's. Level 0 is
/// the root, and the children of cell c are 2c and 2c + 1 on the next level.
class ClusterTree {
 public:
  ClusterTree(std::vector<Site> sites, int leaf);

  /// The leaves' level.
  [[nodiscard]] int depth() const { return depth_; }
  static int cells_on(int level) { return 1 << level; }
  /// Those of each cell are adjacent.
  [[nodiscard]] const std::vector<Site>& sites() const { return sites_; }
  [[nodiscard]] Index start(int level, int cell) const { return cell * std::ssize(sites_) >> level; }
  [[nodiscard]] int cell_at(int level, Index place) const {
    return static_cast<int>((((place + 1) << level) - 1) / std::ssize(sites_));
  }
  [[nodiscard]] std::span<const Site> sites_in(int level, int cell) const {
    return {sites_.begin() + start(level, cell), sites_.begin() + start(level, cell + 1)};
  }
  [[nodiscard]] const Box& box(int level, int cell) const { return boxes_[cells_on(level) + cell]; }
  /// Whether the largest tenth of the leaves are over four times as wide as the smallest.
  [[nodiscard]] bool is_uneven() const;

 private:
  std::vector<Site> sites_;
  int depth_ = 0;
  std::vector<Box> boxes_;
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
