#pragma once

// L D Uᴴ in fronts, as codelets/fronts/pivot_blocks.hpp describes it.

#include "solvers/fronts/found_pivots.hpp"
#include "solvers/fronts/multifrontal.hpp"

namespace tegula::detail {

/// At first a matrix, then its factor, and then perhaps its selected inverse. Its calls only submit.
template <class T>
class PivotedFronts {
 public:
  /// Sides that have been factored come with D, in the user's numbering.
  PivotedFronts(std::vector<Fronts<T>> sides, PivotRule rule, std::vector<PivotRow<T>> d = {});
  PivotedFronts(const ForFronts<T>& a, PivotRule rule);

  [[nodiscard]] const std::vector<Fronts<T>>& sides() const { return sides_; }
  [[nodiscard]] const FrontPlan& plan() const { return sides_[0].plan(); }
  [[nodiscard]] const PivotRule& rule() const { return rule_; }
  [[nodiscard]] const std::shared_ptr<Context>& context() const { return d_.context(); }
  /// The part of D that goes with a diagonal tile of panels.
  [[nodiscard]] TileRef<T> pivots(TileIndex k) const { return d_(steps_[number(k)], TileIndex{0}); }
  /// What `tile(side)` gives for each.
  [[nodiscard]] std::vector<TileRef<T>> of_sides(const auto& tile) const {
    std::vector<TileRef<T>> tiles;
    for (const Fronts<T>& side : sides_) tiles.push_back(tile(side));
    return tiles;
  }
  [[nodiscard]] std::vector<TileRef<T>> updates_of_children(const FrontPart& group) const;

  [[nodiscard]] Future<FoundPivots<T>> factor() const;
  /// These two wait, and need the factorization to have ended.
  [[nodiscard]] FoundPivots<T> found_pivots() const { return {d_, plan(), pivoting()}; }
  [[nodiscard]] std::vector<PivotRow<T>> pivot_rows() const { return pivot_rows_in(d_, plan()); }
  /// b = op(A)⁻¹ b, with its rows changed as for `with_vectors`.
  void solve(Orientation op, const Tiles<T>& b, const RowChange& in = {}, const RowChange& out = {}) const;
  /// Overwrites the sides with those of A⁻¹, as far as their pattern goes.
  void invert() const;
  /// Waits, and gives the first side's entries at these places, or above the diagonal the last one's,
  /// transposed.
  [[nodiscard]] std::vector<T> entries(const SparsePattern& places) const;
  /// One with the same D.
  [[nodiscard]] PivotedFronts copy() const;

 private:
  [[nodiscard]] Pivoting pivoting() const { return rule_.least > 0 ? Pivoting::partial : Pivoting::none; }
  void divide(Orientation op, bool conjugates, const Tiles<T>& x) const;

  std::vector<Fronts<T>> sides_;
  PivotRule rule_;
  /// For each column of tiles, the next row of D's.
  std::vector<TileIndex> steps_;
  Tiles<T> d_;
};

}  // namespace tegula::detail
