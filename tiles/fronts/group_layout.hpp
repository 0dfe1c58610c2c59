#pragma once

// A group of small fronts, as its tasks find it. It has a tile of indices, which a GroupView reads, and two
// of entries. One holds each front's panel, which is its columns of pivots. The other holds the updates of
// the group's roots. All these are dense and by columns, and of a square only the lower triangle counts.

#include <array>
#include <vector>

#include "core/base/anywhere.hpp"
#include "tegula/types.hpp"

namespace tegula::detail {

/// The rows of a strip, and the least side of a square: the pieces in which a GPU takes a front.
inline constexpr int strip_rows = 32;
inline constexpr int square_side = 64;

/// A front's pivots are cut into such runs. No pair of pivots lies in two, and no run in two tiles.
inline constexpr int pivot_run = 32;

/// In the fronts of a very narrow band.
inline constexpr int usual_pivots = 8;

struct SmallFront {
  static constexpr int none = -1;
  /// Where an update may be, besides in the tile of the group's k-th child.
  static constexpr int in_workspace = -1;
  static constexpr int in_own_tile = -2;

  int pivots = 0;
  int others = 0;
  /// The sums of those over the earlier fronts.
  int first_pivot = 0;
  int first_other = 0;
  /// Where the panel starts.
  int panel = 0;
  /// Where its update is; where that starts there; and the first row of its like in a solve.
  int store = in_workspace;
  int update = 0;
  int vector = 0;
  int parent = none;
  int last_child = none;
  int earlier_sibling = none;
  /// Among the group's squares.
  int first_square = 0;

  [[nodiscard]] TEGULA_ANYWHERE int height() const { return pivots + others; }
  /// Among the rows of all the group's fronts.
  [[nodiscard]] TEGULA_ANYWHERE int first_row() const { return first_pivot + first_other; }
};

/// One of a child's other rows, by its place among the rows of all the group's fronts.
struct ChildRow {
  int front = 0;
  int row = 0;
};

/// A strip or a square of a front, by its row and its column among those.
struct FrontPiece {
  int front = 0;
  std::uint16_t row = 0;
  std::uint16_t column = 0;
};

/// The lists in a group's tile of indices.
struct GroupView {
  /// First come the guests, which are the roots of the group's children, and count as having no pivots. Each
  /// of the others follows its children.
  const SmallFront* fronts = nullptr;
  /// For each front's other rows, the parent's rows that they are.
  const int* in_parent = nullptr;
  /// The rest is only for GPUs. These lead the other way, from each row of each front.
  const int* child_row_starts = nullptr;
  const ChildRow* child_rows = nullptr;
  /// Those of all rows, of the panels and of the updates, level by level. Each follows those that it waits
  /// for.
  const FrontPiece* strips = nullptr;
  const FrontPiece* panel_squares = nullptr;
  const FrontPiece* update_squares = nullptr;
};

/// Where the lists start for the fronts of one depth, which a GPU takes at once.
struct FrontLevel {
  int front = 0;
  int panel = 0;
  int strip = 0;
  int panel_square = 0;
  int update_square = 0;
  /// The rows of squares in its panels.
  int square_rows = 0;
};

struct GroupLayout {
  /// The contents of the tile of indices, and where all but the first of its lists start.
  std::vector<int> indices;
  std::array<int, 6> lists{};
  /// From the deepest up, and one for the end. Only a group for GPUs has any.
  std::vector<FrontLevel> levels;
  int guests = 0;
  int fronts = 0;
  int children = 0;
  int pivots = 0;
  int rows = 0;
  /// The entries that the updates within the group take at once, and the rows that their like in a solve do.
  int workspace = 0;
  int vector_workspace = 0;
  double entries = 0;
  double flops = 0;

  [[nodiscard]] GroupView view(const int* tile) const {
    const auto pieces = [&](int list) { return reinterpret_cast<const FrontPiece*>(tile + lists.at(list)); };
    return {reinterpret_cast<const SmallFront*>(tile),
            tile + lists[0],
            tile + lists[1],
            reinterpret_cast<const ChildRow*>(tile + lists[2]),
            pieces(3),
            pieces(4),
            pieces(5)};
  }
};

}  // namespace tegula::detail
