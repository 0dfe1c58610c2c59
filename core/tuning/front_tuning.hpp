#pragma once

// The choices for a factor in fronts that depend on the hardware. All ranks make them alike.

#include "core/tuning/tuning.hpp"

namespace tegula::detail {

/// What a tree of fronts takes, in real double precision.
struct FrontCosts {
  double flops = 0;
  /// In the fronts' columns of pivots.
  double entries = 0;
  double fronts = 0;
  Index tallest = 0;
  /// The time of all fronts on one core, and the longest that must pass from a leaf to a root on many cores,
  /// or on a GPU.
  double core_seconds = 0;
  double path_on_cores = 0;
  double path_on_gpu = 0;
};

/// How that tree is cut into tasks.
struct FrontLimits {
  bool on_gpus = false;
  /// The estimate for the factorization.
  double seconds = 0;
  /// A front with more rows or more flops than these is large, and is cut into tiles of at most this size.
  Index rows = 0;
  double flops = 0;
  Index tile = 0;
  /// The most that a group of small fronts has: in its time on a core, its columns of pivots and its updates.
  double group_seconds = 0;
  double group_entries = 0;
  double group_updates = 0;
  /// In place of `group_entries`, for one that waits for other groups.
  double upper_group_entries = 0;
  /// In a solve, one task takes so many tiles of a large front each way, or groups of so many entries.
  Index tiles_in_solve = 1;
  double entries_in_solve = 0;

  [[nodiscard]] bool solves_on_one_gpu() const { return on_gpus && entries_in_solve > 0; }
};

/// `tile` is the user's, or 0.
FrontLimits front_limits(const Common& common, const FrontCosts& costs, Index tile);

/// Those into which a narrow band is best dissected, if each of its fronts has so many pivots.
Index runs_in_narrow_band(const Common& common, Index n, Index width, Index pivots);

}  // namespace tegula::detail
