#pragma once

#include <span>

#include "tiles/graph/elimination_tree.hpp"

namespace tegula::detail {

/// The pattern of a Cholesky factor, as a forest of dense fronts in postorder. A front eliminates some
/// neighbouring places, its pivots, and updates some later ones, its other rows. Those are all in its parent,
/// which has the first of them for a pivot. Nothing here depends on the hardware.
struct FrontTree {
  static constexpr Vertex no_parent = -1;

  Order order;
  /// Each front's first pivot, and then n.
  std::vector<Vertex> starts{0};
  /// The other rows of each front, rising, as compressed columns.
  std::vector<Index> pointers{0};
  std::vector<Vertex> rows;

  [[nodiscard]] Vertex count() const { return static_cast<Vertex>(starts.size() - 1); }
  [[nodiscard]] int pivots(Vertex front) const { return starts[front + 1] - starts[front]; }
  [[nodiscard]] int others(Vertex front) const {
    return static_cast<int>(pointers[front + 1] - pointers[front]);
  }
  [[nodiscard]] int height(Vertex front) const { return pivots(front) + others(front); }
  [[nodiscard]] std::span<const Vertex> other_rows(Vertex front) const {
    return {rows.begin() + pointers[front], rows.begin() + pointers[front + 1]};
  }
  /// The place of a front's row, where the pivots come first.
  [[nodiscard]] Vertex place_of(Vertex front, int row) const {
    return row < pivots(front) ? starts[front] + row : rows[pointers[front] + row - pivots(front)];
  }
  /// The other way round, for a place from its first pivot on; or its height, if it has no such row.
  [[nodiscard]] int row_of(Vertex front, Vertex place) const {
    if (place < starts[front + 1]) return place - starts[front];
    const std::span<const Vertex> own = other_rows(front);
    // A binary search with no branch to mispredict, since each entry of a matrix takes one.
    std::size_t found = 0;
    for (std::size_t length = own.size(); length > 1; length -= length / 2)
      found += own[found + length / 2] <= place ? length / 2 : 0;
    return own.empty() || own[found] != place ? height(front) : pivots(front) + static_cast<int>(found);
  }
};

/// Neighbouring columns are merged into one front while its zeros cost less than another front would. A
/// front's pairs go first, so if the pivots are to stay as they are, one with a single pivot ends there.
FrontTree fronts_of_graph(const CompressedGraph& graph, const EliminationTree& tree, int threads,
                          bool keeps_pivots = false);

/// A band that is taken to be full, and is followed by an arrow of dense rows.
struct BandShape {
  Index n = 0;
  Index half_bandwidth = 0;
  Index arrow = 0;
};

/// The pivots in each front of such a band.
Index pivots_in_band(const BandShape& band);
/// A chain of fronts for each run, as in dissection.hpp, and the separators by nested dissection. There may
/// be fewer runs than are asked for. `order` is that of the band, or empty for the user's.
FrontTree fronts_of_band(const BandShape& band, const Order& order, Index runs);

}  // namespace tegula::detail
