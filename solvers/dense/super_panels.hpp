#pragma once

// An elimination normally updates all the rest of the matrix in each step. If that does not fit in the memory
// where its tasks run, it would pass through there again and again. So the same tasks are then submitted for
// one run of columns after the other, each of which stays while the finished columns stream by.

#include <numeric>
#include <set>
#include <span>
#include <vector>

#include "core/runtime/context.hpp"
#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// Those that work on column j of a lower triangle or a general matrix.
template <class T>
std::span<const TileIndex> steps_on(const Tiles<T>& a, TileIndex j) {
  const std::span<const TileIndex> steps =
      (a.structure() == Structure::general ? a : a.transpose()).column(j);
  return {steps.begin(), std::ranges::upper_bound(steps, j)};
}

/// The most bytes in the columns that are being updated at one time.
template <class T>
double largest_front(const Tiles<T>& a) {
  std::vector<double> growth(a.columns().count() + 1);
  for (const TileIndex j : a.tile_columns()) {
    if (steps_on(a, j).empty()) continue;
    const double entries = a.entries_in(j);
    growth[number(steps_on(a, j).front())] += entries;
    growth[number(j) + 1] -= entries;
  }
  std::partial_sum(growth.begin(), growth.end(), growth.begin());
  return std::ranges::max(growth) * sizeof(T);
}

inline double working_bytes_of_all(const Context& context) {
  return context.common().working_bytes * context.communicator().size();
}

/// Whether an elimination may go by super-panels. It takes one pass if its steps leave something that a later
/// run could not have.
enum class Passes { one, as_needed };

/// Takes an elimination through its runs of columns. There is only one if the front fits.
template <class T>
class SuperPanels {
 public:
  SuperPanels(const Tiles<T>& a, Passes passes)
      : a_(a),
        several_(passes == Passes::as_needed && largest_front(a) > working_bytes_of_all(*a.context())),
        end_(a.columns().count()) {}

  [[nodiscard]] bool several() const { return several_; }

  /// Calls `step(k)` for the steps that work on each run, which is the current one meanwhile.
  void for_each_step(const auto& step) {
    for (front_ = end_ = earlier_ = 0; front_ < a_.columns().count(); front_ = end_, ++earlier_) {
      end_ = several_ ? end_of_run() : a_.columns().count();
      const std::vector<TileIndex> steps = steps_of_run();
      // A run's first update also has to fetch it, which takes longer. Six hide that, if each tile gets them
      // all as it arrives. Their tiles in the run's rows must stay meanwhile.
      const Index finished = std::ranges::lower_bound(steps, TileIndex{front_}) - steps.begin();
      const Index opening = std::min({Index{6}, std::ssize(a_.column(TileIndex{front_})) / 3, finished});
      opening_end_ = opening > 0 && a_.structure() != Structure::general ? number(steps[opening - 1]) + 1 : 0;
      for (const TileIndex k : steps) step(k);
    }
  }

  [[nodiscard]] bool is_finished(TileIndex column) const { return number(column) < front_; }
  [[nodiscard]] bool is_later(TileIndex column) const { return number(column) >= end_; }
  [[nodiscard]] bool contains(TileIndex column) const { return !is_finished(column) && !is_later(column); }
  [[nodiscard]] bool is_last() const { return end_ == a_.columns().count(); }

  /// A run goes before the next. The finished columns reach it one by one, so that few are needed at once.
  /// `own` is the priority of a step within the run, from 0 down to −4 for each column of the matrix.
  [[nodiscard]] Priority urgency(TileIndex k, TilePosition tile, Priority own) const {
    const Index count = a_.columns().count();
    if (is_finished(k))
      own = {number(k) < opening_end_ ? count - number(std::max(tile.row, tile.column)) : -3 * number(k)};
    own.rank -= earlier_ * 5 * count;
    return own;
  }

 private:
  [[nodiscard]] Index end_of_run() const {
    // The other half is for the columns that stream by, and for the start of the next run.
    double room = working_bytes_of_all(*a_.context()) / 2 / sizeof(T) - a_.entries_in(TileIndex{front_});
    Index end = front_ + 1;
    while (end < a_.columns().count() && (room -= a_.entries_in(TileIndex{end})) >= 0) ++end;
    return end;
  }

  [[nodiscard]] std::vector<TileIndex> steps_of_run() const {
    if (!several_) return a_.diagonal().tiles();
    std::set<TileIndex> steps;
    for (Index j = front_; j < end_; ++j) {
      for (const TileIndex k : steps_on(a_, TileIndex{j})) steps.insert(steps.end(), k);
    }
    return {steps.begin(), steps.end()};
  }

  const Tiles<T>& a_;
  bool several_;
  Index front_ = 0;
  Index end_;
  Index earlier_ = 0;
  Index opening_end_ = 0;
};

}  // namespace tegula::detail
