#pragma once

// An elimination normally updates all the rest of the matrix in each step. If that does not fit in the memory
// where its tasks run, it would pass through there again and again. So the same tasks are then submitted for
// one run of columns after the other, each of which stays while the finished columns stream by.

#include <numeric>
#include <span>
#include <vector>

#include "tegula/core/context.hpp"
#include "tegula/tiles/tiles.hpp"

namespace tegula::detail {

/// The most bytes in the columns of a triangle that are being updated at one time.
template <class T>
double largest_front(const Tiles<T>& a) {
  std::vector<double> growth(a.columns().count() + 1);
  for (const TileIndex j : a.tile_columns()) {
    growth[number(a.first_in_row(j))] += a.entries_in(j);
    growth[number(j) + 1] -= a.entries_in(j);
  }
  std::partial_sum(growth.begin(), growth.end(), growth.begin());
  return std::ranges::max(growth) * sizeof(T);
}

using SuperPanel = std::span<const TileIndex>;

/// The runs of a lower triangle's columns. There is only one if its front fits.
template <class T>
std::vector<SuperPanel> super_panels(const Tiles<T>& a) {
  const double memory = a.context()->common().working_bytes * a.context()->communicator().size();
  const SuperPanel columns = a.tile_columns();
  if (largest_front(a) <= memory) return {columns};
  std::vector<SuperPanel> panels;
  for (std::size_t first = 0, end = 0; first < columns.size(); first = end) {
    // The other half is for the columns that stream by, and for the start of the next run.
    double bytes = a.entries_in(columns[end++]) * sizeof(T);
    while (end < columns.size() && (bytes += a.entries_in(columns[end]) * sizeof(T)) <= memory / 2) ++end;
    panels.push_back(columns.subspan(first, end - first));
  }
  return panels;
}

/// The columns whose steps reach a panel: the earlier ones that have a tile in its rows, and its own.
template <class T>
std::vector<TileIndex> steps_for(const Tiles<T>& a, SuperPanel panel) {
  std::vector<bool> reaches(a.columns().count());
  const Tiles<T> rows = a.transpose();
  for (const TileIndex j : panel) {
    for (const TileIndex k : rows.column(j)) reaches[number(k)] = true;
  }
  std::vector<TileIndex> steps;
  std::ranges::copy_if(a.tile_columns(), std::back_inserter(steps),
                       [&](TileIndex k) { return reaches[number(k)]; });
  return steps;
}

/// A panel's first update also has to fetch it, which takes longer. This many of its steps hide that, if each
/// tile gets them all as it arrives. Their tiles in the panel's rows must stay meanwhile.
template <class T>
Index opening_steps(const Tiles<T>& a, SuperPanel panel, const std::vector<TileIndex>& steps) {
  constexpr Index enough = 6;
  return std::min({enough, std::ssize(a.column(panel.front())) / 3, std::ssize(steps) - std::ssize(panel)});
}

}  // namespace tegula::detail
