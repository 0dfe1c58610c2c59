#include "core/tuning/front_tuning.hpp"

#include <algorithm>
#include <cmath>

namespace tegula::detail {
namespace {

// Its tile of 1024 rows must have fewer columns than a Spot can name, and be under 2 GiB.
constexpr Index tallest_small_front = 8000;

bool needs_gpus(const Common& common) {
  return common.any_has_gpus && (common.cpus == 0 || common.gpus_asked_for);
}

double all_cores(const Common& common) {
  return static_cast<double>(common.ranks * std::max<Index>(common.cpus, 1));
}

double seconds_on_gpus(const Common& common, const FrontCosts& costs) {
  constexpr double start = 1e-3;
  constexpr double part_of_peak = 0.4;
  constexpr double per_front = 4e-8;
  const auto gpus = static_cast<double>(common.ranks * common.gpus);
  return start +
         std::max(costs.path_on_gpu,
                  (costs.flops / (part_of_peak * common.gpu_flops) + per_front * costs.fronts) / gpus);
}

FrontLimits limits_on_cores(const Common& common, const FrontCosts& costs) {
  // Less is not worth a task, or the tasks of a tile matrix, in the factor and in each of its solves.
  constexpr double least_seconds = 3e-3;
  constexpr double least_flops = 1e8;
  const double cores = all_cores(common);
  const double shares = cores == 1 || costs.core_seconds < 4 * least_seconds ? 1 : 4 * cores;
  // With many cores the longest path bounds the time, so more of the fronts on it become tile matrices.
  const double finer = shares == 1 ? 1 : std::clamp(cores / 4, 1.0, 4.0);
  // One thread must submit the tasks of all cores, in a third of the time that they take.
  const double least_tile = std::cbrt(1.5 * submission_per_task * core_rates.flops_per_second * 2 *
                                      static_cast<double>(common.cpus));
  const Index tile =
      std::max(Tuning(common).dense_tile(2 * costs.tallest, false), static_cast<Index>(least_tile) / 32 * 32);
  return {.seconds = std::max(costs.core_seconds / cores, costs.path_on_cores),
          .rows = 2048,
          .flops = std::max(least_flops, costs.flops / shares / finer),
          .tile = tile,
          .group_seconds = std::max(least_seconds, costs.core_seconds / shares / std::sqrt(finer)),
          // A factor that is not kept has a few groups in memory at a time.
          .group_entries = std::min(0x1p21, common.host_bytes / 256),
          .group_updates = 0x1p24,
          .tiles_in_solve = std::max<Index>(1, 768 / tile),
          .entries_in_solve = costs.entries / shares};
}

// The cores load a tile each, so a GPU gets a dozen groups, though it would be filled by one.
FrontLimits limits_on_gpus(const Common& common, const FrontCosts& costs) {
  const auto gpus = static_cast<double>(common.ranks * std::max<Index>(common.gpus, 1));
  // Each stream's updates are in the tenth of a GPU that StarPU does not have.
  const double room = (common.gpus > 0 ? static_cast<double>(common.gpu_bytes) : common.host_bytes) / 512;
  const double updates = std::min(room, 0x1p27 - 0x1p11);
  return {.on_gpus = true,
          .seconds = common.gpus > 0 ? seconds_on_gpus(common, costs) : costs.core_seconds,
          .rows = std::min<Index>(6000, static_cast<Index>(std::sqrt(updates / 2))),
          .flops = HUGE_VAL,
          .tile = 2048,
          .group_seconds = HUGE_VAL,
          .group_entries = std::min({std::max(costs.entries / (12 * gpus), 0x1p20), 0x1p25, room}),
          .group_updates = updates,
          // These have next to nothing to load, and each further level of them holds up the solves.
          .upper_group_entries = std::min({costs.entries / (3 * gpus), 0x1p25, room}),
          .tiles_in_solve = std::numeric_limits<int>::max(),
          .entries_in_solve = HUGE_VAL};
}

}  // namespace

FrontLimits front_limits(const Common& common, const FrontCosts& costs, Index tile) {
  FrontLimits limits = limits_on_cores(common, costs);
  if (needs_gpus(common) || (common.gpus > 0 && seconds_on_gpus(common, costs) < limits.seconds))
    limits = limits_on_gpus(common, costs);
  limits.tile = tile > 0 ? tile : std::min(limits.tile, Tuning(common).largest_tile_within_caps(0));
  if (tile > 0) limits.rows = std::min(2 * tile, tallest_small_front);
  // A group's task has its pivots, its updates and those of its children, and the indices of all these.
  double most = common.task_bytes / sizeof(std::complex<double>) / 8;
  if (tile > 0) most = std::min(most, 64 * static_cast<double>(tile * tile));
  limits.upper_group_entries = std::min(std::max(limits.upper_group_entries, limits.group_entries), most);
  limits.group_entries = std::min(limits.group_entries, most);
  limits.group_updates = std::min(limits.group_updates, most);
  limits.rows = std::min(limits.rows, static_cast<Index>(std::sqrt(limits.group_updates)));
  // The tiles of one task must be in one memory.
  const bool fits = costs.entries * sizeof(std::complex<double>) < common.working_bytes;
  if (common.ranks > 1 || common.capped || tile > 0 || (limits.on_gpus && (common.gpus > 1 || !fits))) {
    limits.tiles_in_solve = 1;
    limits.entries_in_solve = 0;
  }
  return limits;
}

Index runs_in_narrow_band(const Common& common, Index n, Index width, Index pivots) {
  // A GPU takes as long for a front as for a level of thousands.
  constexpr Index fronts_in_run_on_gpu = 8;
  constexpr Index fewest_rows_for_gpus = 1 << 17;
  if (needs_gpus(common) || (common.gpus > 0 && n >= fewest_rows_for_gpus))
    return n / (fronts_in_run_on_gpu * pivots);
  // The runs from the two ends have no fill. An inner one has four times the flops, and in a very narrow band
  // most of those are on numbers that fade until they underflow, which is slow.
  constexpr Index fewest_rows_in_run = 4096;
  constexpr Index least_width = 32;
  const auto cores = static_cast<Index>(all_cores(common));
  const Index runs =
      cores > 4 && width >= least_width ? cores : std::max(common.ranks, std::min<Index>(cores, 2));
  return std::clamp<Index>(n / fewest_rows_in_run, 1, runs);
}

}  // namespace tegula::detail
