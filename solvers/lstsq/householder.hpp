#pragma once

#include "solvers/lstsq/tall_matrix.hpp"

namespace tegula::detail {

/// QR by a tree of tiles. A lane factors its first block, and stacks each later one under the triangle that
/// it has so far. The lanes' triangles are then stacked under each other, in pairs.
template <class T>
class Householder {
 public:
  /// Submits the factorization. Unless it keeps Q, a block's reflections go with the block. Any right-hand
  /// sides go through them as they are made.
  Householder(const TallMatrix<T>& a, bool keeps_q, const TallMatrix<T>* sides = nullptr);

  [[nodiscard]] const Tiles<T>& r() const { return a_.tops[0]; }
  /// The first rows of Qᴴ times those sides.
  [[nodiscard]] const Tiles<T>& projected_sides() const {
    return sides_.value().tops[0];
  }  // NOLINT(bugprone-unchecked-optional-access): it throws

  /// Submits c = Q c, or c = Qᴴ c, for tiles as they are stored. Q must have been kept.
  void multiply(bool is_adjoint, const Tiles<T>& c) const;

 private:
  /// A matrix on its way through the tree.
  struct Columns {
    Tiles<T> blocks;
    /// For each lane, the rows that stand beside its triangle.
    std::vector<Tiles<T>> tops;
  };

  /// A row of tiles that is eliminated: a block, or one of another lane's triangle.
  struct Node {
    Index lane = 0;
    TileIndex row{};
    std::optional<Index> other_lane = std::nullopt;

    /// Whether it is its lane's first, and so stands alone.
    [[nodiscard]] bool is_head() const { return !other_lane && number(row) == lane; }
    [[nodiscard]] TileRef<T> tile(const Columns& of, TileIndex j) const {
      return other_lane ? of.tops[*other_lane](row, j) : of.blocks(row, j);
    }
  };

  [[nodiscard]] Columns with_tops(Tiles<T> blocks, Structure structure) const;
  [[nodiscard]] std::span<const TileIndex> steps_of(const Node& node) const;
  [[nodiscard]] int first_row(const Node& node, TileIndex k) const;
  [[nodiscard]] TileRef<T> t(const Node& node, TileIndex k) const;
  void load(Flow& flow, const Tiles<T>& from, const Columns& to, TileIndex i) const;
  void bring_over(Flow& flow, Index lane, Index other_lane);
  void eliminate(Flow& flow, const Node& node);
  void reflect(Flow& flow, Orientation op, const Node& node, TileIndex k, const Columns& c,
               std::span<const TileIndex> columns) const;
  void move_top(Flow& flow, bool is_taken, const Columns& c, Index lane) const;

  TallLayout layout_;
  Partition diagonal_;
  Index lanes_;
  Columns a_;
  std::optional<Columns> sides_;
  Tiles<T> t_of_blocks_;
  /// By the lane that was stacked under another.
  std::map<Index, Tiles<T>> t_of_lanes_;
  std::vector<Node> nodes_;
};

}  // namespace tegula::detail
