#pragma once

// A = L D Uᴴ, where L and U have unit diagonals, and D has pivots of one or two neighbouring rows. No row
// moves, so the fronts keep their sizes. A factor has two sides: L in the place of A's lower triangle, and U
// in that of Aᴴ's. For a symmetric A, one side stands for both.

#include "core/device/device_block.hpp"
#include "tiles/fronts/group_layout.hpp"

namespace tegula::detail {

struct PivotRule {
  /// What makes one side's lower triangle the other's upper one: the adjoint, or for L D Lᵀ the transpose.
  Orientation symmetry;
  int sides = 1;
  /// A smaller pivot is replaced, in a matrix whose entries are scaled to about 1. With 0, all pivots are
  /// single, and stay as they are.
  double least = 0;

  [[nodiscard]] TEGULA_ANYWHERE int other(int side) const { return sides - 1 - side; }
  [[nodiscard]] TEGULA_ANYWHERE bool is_hermitian() const { return sides == 1 && symmetry.conjugated; }
};

/// The columns of a block that describes D, with a row for each of D's.
struct PivotColumn {
  /// The entry of D⁻¹ on the diagonal, and the other one in that row. In place of that, a single pivot has
  /// the value that was found for it.
  static constexpr int own = 0;
  static constexpr int beside = 1;
  /// The rows of the pivot that starts here, or 0.
  static constexpr int rows = 2;
  /// What was added to A's diagonal, for a pivot that was replaced.
  static constexpr int change = 3;

  static constexpr int count = 4;
};

/// op(D)⁻¹ for the pivot that starts in row k.
template <class T>
class PivotInverse {
 public:
  TEGULA_ANYWHERE PivotInverse(const DeviceBlock<T>& d, int k, Orientation op)
      : rows_(static_cast<int>(d.get(k, PivotColumn::rows).re)),
        first_(d.get(k, PivotColumn::own).conjugated(op.conjugated)) {
    if (rows_ < 2) return;
    beside_ = d.get(op.transposed ? k + 1 : k, PivotColumn::beside).conjugated(op.conjugated);
    below_ = d.get(op.transposed ? k : k + 1, PivotColumn::beside).conjugated(op.conjugated);
    last_ = d.get(k + 1, PivotColumn::own).conjugated(op.conjugated);
  }

  [[nodiscard]] TEGULA_ANYWHERE int rows() const { return rows_; }

  /// Multiplies the pivot's entries of a vector, which `get(m)` gives and `set(m, value)` takes.
  template <class Get, class Set>
  TEGULA_ANYWHERE void apply(Get get, Set set) const {
    if (rows_ == 1) set(0, first_ * get(0));
    if (rows_ < 2) return;
    const Number<T> x = get(0);
    const Number<T> y = get(1);
    set(0, first_ * x + beside_ * y);
    set(1, below_ * x + last_ * y);
  }

 private:
  int rows_;
  Number<T> first_;
  Number<T> beside_;
  Number<T> below_;
  Number<T> last_;
};

/// A side's rows are w D⁻¹ or w D⁻ᴴ, and so their transposes are op(D)⁻¹ wᵀ.
TEGULA_ANYWHERE constexpr Orientation division_of_side(int side) { return {side == 0, side == 1}; }

/// A front's columns of pivots, or a diagonal tile.
template <class T>
struct PivotedPanel {
  struct Side {
    DeviceBlock<T> l;
    /// Takes the rows below each square of pivots, before they are divided by D.
    DeviceBlock<T> w;
  };

  Side first;
  Side last;
  DeviceBlock<T> d;
  PivotRule rule;

  [[nodiscard]] TEGULA_ANYWHERE const Side& side(int number) const { return number == 0 ? first : last; }
};

/// Eliminates the square of n pivots from (top, top) on. A team's members all run it. They share `a`, which
/// has the get and set of an n x n block, and wait for each other in `team.meet()`.
template <class T, class Entries, class Team>
class SquareElimination {
 public:
  TEGULA_ANYWHERE SquareElimination(const PivotedPanel<T>& panel, int top, int n, Entries& a, Team team)
      : panel_(panel), rule_(panel.rule), d_(panel.d.from(top, 0)), top_(top), n_(n), a_(a), team_(team) {}

  TEGULA_ANYWHERE void run() {
    team_.for_each(0, n_, n_, [&](int i, int j) {
      if (i >= j) a_.set(i, j, panel_.first.l.get(top_ + i, top_ + j));
      if (i < j && rule_.sides == 2) a_.set(i, j, panel_.last.l.get(top_ + j, top_ + i).conjugated());
    });
    for (int k = 0; k < n_;) {
      team_.meet();
      const bool takes_pair = has_better_pair(k);
      team_.meet();
      k += takes_pair ? eliminate_pair(k) : eliminate_single(k);
    }
    team_.meet();
    for (int side = 0; side < rule_.sides; ++side) store(side);
  }

 private:
  [[nodiscard]] TEGULA_ANYWHERE Number<T> diagonal(int k) const {
    return rule_.is_hermitian() ? Number<T>{a_.get(k, k).re} : a_.get(k, k);
  }
  [[nodiscard]] TEGULA_ANYWHERE Number<T> above(int i, int j) const {
    return rule_.sides == 2 ? a_.get(i, j) : a_.get(j, i).conjugated(rule_.symmetry.conjugated);
  }
  [[nodiscard]] TEGULA_ANYWHERE Number<T> determinant(int k) const {
    const Number<T> value = diagonal(k) * diagonal(k + 1) - a_.get(k + 1, k) * above(k, k + 1);
    return rule_.is_hermitian() ? Number<T>{value.re} : value;
  }

  // A pair is as good as its least singular value.
  [[nodiscard]] TEGULA_ANYWHERE bool has_better_pair(int k) const {
    if (k + 1 == n_ || (k + 1) % pivot_run == 0 || rule_.least == 0) return false;
    const double single = diagonal(k).magnitude();
    const double coupling = greatest(a_.get(k + 1, k).magnitude(), above(k, k + 1).magnitude());
    if (!(single < coupling)) return false;
    const double pair = determinant(k).magnitude() / greatest(coupling, diagonal(k + 1).magnitude());
    return pair >= rule_.least && (single < pair / 2 || single < rule_.least);
  }

  TEGULA_ANYWHERE void describe(int k, Number<T> own, Number<T> beside, Real<T> rows,
                                Number<T> change) const {
    if (!team_.is_first()) return;
    d_.set(k, PivotColumn::own, own);
    d_.set(k, PivotColumn::beside, beside);
    d_.set(k, PivotColumn::rows, {rows});
    d_.set(k, PivotColumn::change, change);
  }

  TEGULA_ANYWHERE int eliminate_single(int k) {
    const Number<T> found = diagonal(k);
    const Number<T> pivot = found.magnitude() < rule_.least ? Number<T>{1} : found;
    const Number<T> inverse = pivot.reciprocal();
    describe(k, inverse, found, 1, pivot - found);
    team_.for_each(k + 1, n_, rule_.sides == 2 ? n_ : 0, [&](int i, int j) {
      a_.set(i, j, a_.get(i, j) - a_.get(i, k) * (inverse * above(k, j)));
    });
    return 1;
  }

  TEGULA_ANYWHERE int eliminate_pair(int k) {
    const Number<T> scale = determinant(k).reciprocal();
    const Number<T> first = diagonal(k + 1) * scale;
    const Number<T> beside = (above(k, k + 1) * scale).times(-1);
    const Number<T> below = (a_.get(k + 1, k) * scale).times(-1);
    const Number<T> last = diagonal(k) * scale;
    describe(k, first, beside, 2, {});
    describe(k + 1, last, below, 0, {});
    team_.for_each(k + 2, n_, rule_.sides == 2 ? n_ : 0, [&](int i, int j) {
      const Number<T> x = above(k, j);
      const Number<T> y = above(k + 1, j);
      a_.set(
          i, j,
          a_.get(i, j) - a_.get(i, k) * (first * x + beside * y) - a_.get(i, k + 1) * (below * x + last * y));
    });
    return 2;
  }

  TEGULA_ANYWHERE void store(int side) const {
    const DeviceBlock<T> l = panel_.side(side).l.from(top_, top_);
    team_.for_each(0, n_, 0, [&](int i, int k) {
      const PivotInverse<T> pivot(d_, k, division_of_side(side));
      if (i == k) l.set(i, k, {1});
      if (i == k + 1 && pivot.rows() == 2) l.set(i, k, {});
      if (i < k + pivot.rows()) return;
      pivot.apply([&](int m) { return side == 0 ? a_.get(i, k + m) : a_.get(k + m, i).conjugated(); },
                  [&](int m, Number<T> entry) { l.set(i, k + m, entry); });
    });
  }

  const PivotedPanel<T>& panel_;
  PivotRule rule_;
  DeviceBlock<T> d_;
  int top_;
  int n_;
  Entries& a_;
  /// Its `for_each(first, end, reach, visit)` shares out the places (i, j) of the square from `first` to
  /// before `end`, that are at most `reach` above the diagonal.
  Team team_;
};

}  // namespace tegula::detail
