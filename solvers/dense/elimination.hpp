#pragma once

// The schedule that Cholesky and LDL share: which column is factored or updated when, with what priority, and
// when its tiles may go. What those steps compute is in each factorization's own file.

#include <functional>

#include "codelets/blas/blas.hpp"
#include "solvers/dense/own_updates.hpp"
#include "solvers/dense/pivots.hpp"
#include "solvers/dense/super_panels.hpp"

namespace tegula::detail {

template <class Steps>
concept EliminationSteps = requires(Steps steps, Flow& flow, TileIndex k, TileIndex j, TileRef<double> pivots,
                                    std::span<const TileIndex> rows) {
  // Leaves the Pivots of tile (k, k).
  steps.factor_diagonal(flow, k, pivots);
  // The tiles below it.
  steps.solve_panel(flow, k);
  // Of column j by column k: its diagonal tile, and those in `rows`.
  steps.update(flow, k, j, rows);
  // Column k has made its last update.
  steps.finish(flow, k);
};

/// Submits the tasks that fill a column of tiles.
using ColumnFiller = std::function<void(Flow& flow, TileIndex column)>;

/// A right-looking elimination of a lower triangle whose pattern is closed under fill.
template <class T>
class Elimination {
 public:
  /// A `fill` is called for each column just before its first use, so that the first steps need not wait
  /// until all are submitted.
  Elimination(const char* name, const Tiles<T>& a, Passes passes, ColumnFiller fill = nullptr)
      : a_(a),
        panels_(a, passes),
        fill_(std::move(fill)),
        filled_(a.columns().count(), !fill_),
        pivots_(Figures::beside_diagonal(a, Pivots::doubles)),
        flow_(*a.context(), name,
              [this](Index step, TilePosition tile) {
                const TileIndex k{step};
                return panels_.urgency(k, tile, nearness_to_critical_path(k, tile));
              }),
        own_(flow_, a) {
    flow_.compute_where_kept();
  }

  [[nodiscard]] Flow& flow() { return flow_; }
  /// Those of each diagonal tile.
  [[nodiscard]] const Figures& pivots() const { return pivots_; }

  /// Eliminates column k, as far as the current super-panel goes. In one pass, the later columns then hold
  /// the Schur complement.
  void step(TileIndex k, EliminationSteps auto& steps) {
    flow_.go_to_step(number(k));
    if (panels_.contains(k)) {
      reach(k);
      steps.factor_diagonal(flow_, k, pivots_(k));
      flow_.send_to_host(pivots_(k));
      steps.solve_panel(flow_, k);
    }
    for (const TileIndex j : a_.below(k)) {
      if (!panels_.contains(j)) continue;
      reach(j);
      steps.update(flow_, k, j, own_.below(k, j));
    }
    if (panels_.contains(a_.column(k).back())) steps.finish(flow_, k);
    make_way(k);
  }

  /// Eliminates the columns from the first that is left to before `end`.
  void advance_to(TileIndex end, EliminationSteps auto& steps) {
    panels_.for_each_step([&](TileIndex k) {
      if (k >= next_ && k < end) step(k, steps);
    });
    next_ = end;
  }

  /// Eliminates all that are left, and gives det a.
  Future<Determinant> complete(EliminationSteps auto& steps, Demand demand) {
    advance_to(TileIndex{a_.columns().count()}, steps);
    return judge_pivots(flow_, pivots_, numbering_of(a_.columns()), demand);
  }

 private:
  // The longest path from the update of tile (i, j) in step k to the end shortens as i + j + k grows. Only
  // the tiles that exist are counted, or an arrow's chain would be left for last.
  [[nodiscard]] Priority nearness_to_critical_path(TileIndex k, TilePosition tile) const {
    // As far as the first two tiles of the next column.
    constexpr Index near = 3;
    const Index distance = a_.depth(tile.row, k) + a_.depth(tile.column, k);
    return {-3 * number(k) - distance, distance <= near};
  }

  void reach(TileIndex column) {
    if (filled_[number(column)]) return;
    filled_[number(column)] = true;
    fill_(flow_, column);
  }

  void make_way(TileIndex k) {
    const bool is_needed_later = panels_.contains(k) && !panels_.is_last();
    for (const TileIndex i : a_.column(k)) {
      if (is_needed_later) flow_.send_to_host(a_(i, k));
      if (panels_.contains(i)) flow_.release(a_(i, k));
      if (panels_.is_later(i)) flow_.set_aside(a_(i, k));
    }
  }

  const Tiles<T>& a_;
  SuperPanels<T> panels_;
  ColumnFiller fill_;
  std::vector<bool> filled_;
  Figures pivots_;
  Flow flow_;
  OwnUpdates<T> own_;
  TileIndex next_{};
};

}  // namespace tegula::detail
