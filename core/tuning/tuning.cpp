#include "core/tuning/tuning.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/anywhere.hpp"

namespace tegula::detail {
namespace {

// GEMM reaches its rate at 2048, but fewer than five tiles leave too little work beside the critical path.
Index tile_for_gpus(double length_per_gpu) {
  if (length_per_gpu >= 5 * 2048) return 2048;
  return length_per_gpu >= 2048 ? 1024 : 512;
}

constexpr Index largest_tile_on_cores = 768;

// Enough tiles to keep all cores busy beside the critical path, each large enough for BLAS to near its peak.
Index tile_for_cores(double length, double cores, bool suits_lu) {
  constexpr Index granule = 32;
  const auto tile = static_cast<Index>(
      std::min(3 * length / (suits_lu ? 32 : 16) / std::sqrt(cores), double{largest_tile_on_cores}));
  return std::max<Index>(128, (tile + granule / 2) / granule * granule);
}

}  // namespace

Index Tuning::largest_tile_within_caps(Index panel_rows) const {
  constexpr Index granule = 16;
  constexpr double beyond_any_choice = 1e6;
  // The tile size is the same for all types. An exchange of rows takes a column of tiles, and its pivots.
  const double entries = common_.task_bytes / sizeof(std::complex<double>);
  const double side =
      std::min({std::sqrt(entries / 3), entries / (static_cast<double>(panel_rows) + 1), beyond_any_choice});
  return std::max(granule, static_cast<Index>(side) / granule * granule);
}

Index Tuning::dense_tile(Index length, bool suits_lu) const {
  constexpr Index shortest_for_gpus = 1024;
  const auto entries = static_cast<double>(length);
  const Index best =
      has_gpus() && (length >= shortest_for_gpus || common_.cpus == 0)
          ? tile_for_gpus(entries / std::sqrt(common_.ranks * common_.gpus))
          : tile_for_cores(entries, static_cast<double>(common_.ranks * std::max<Index>(1, common_.cpus)),
                           suits_lu);
  return std::min(best, largest_tile_within_caps(suits_lu ? length : 0));
}

// A GPU reads a tile of 2048 in half the time that its task takes to submit.
Index Tuning::tile_for_passes(Index tile) const {
  constexpr Index longest = 4096;
  return common_.ranks == 1 && common_.gpus == 1 && !common_.capped && is_for_gpus(tile)
             ? std::max(tile, longest)
             : tile;
}

bool Tuning::suits_mixed_cholesky(Index length, Index tile) const {
  constexpr Index fewest_tiles = 8;
  return tile > dense_tile(length, false) && length >= fewest_tiles * tile;
}

SizeRange Tuning::band_tiles(Index half_bandwidth, Index panel_rows) const {
  constexpr Index largest_on_gpus = 2560;
  // A band that is more tiles wide than this is bound by submission.
  constexpr Index most_tiles_across = 256;
  const Index most =
      std::min(has_gpus() ? largest_on_gpus : largest_tile_on_cores, largest_tile_within_caps(panel_rows));
  // Tiny tiles would shut the GPU out of a band that is wide enough for it.
  const Index least =
      has_gpus() && half_bandwidth > longest_tiny_side ? longest_tiny_side + 1 : smallest_band_tile;
  return {std::min(most, std::max(least, half_bandwidth / most_tiles_across)), most};
}

Crew Tuning::crew_for(Index tile) const {
  const auto ranks = static_cast<double>(common_.ranks);
  if (is_for_gpus(tile) || (has_gpus() && common_.cpus == 0))
    return {gpu_rates(common_.gpu_flops), ranks * static_cast<double>(common_.gpus), ranks};
  return {core_rates, ranks * static_cast<double>(common_.cpus), ranks};
}

// A GPU gains nothing by longer tasks.
Index Tuning::tiles_in_lu_update() const { return has_gpus() ? 1 : 6; }

// A task for each tile costs more than its work on a GPU, or if it or the matrix is tiny. So one takes the
// triangle of several columns of tiles, if those are in one place and leave room for others.
Index Tuning::columns_in_substitution(Index tile, double entries, Index entry_bytes) const {
  constexpr Index most = 16;
  constexpr double part_of_memory = 1.0 / 8;
  const bool is_tiny = tile <= longest_tiny_side || 2 * entries <= most_flops_on_calling_thread;
  if (common_.ranks > 1 || common_.gpus > 1 || (!is_for_gpus(tile) && !is_tiny)) return 1;
  const double memory = is_for_gpus(tile) ? static_cast<double>(common_.gpu_bytes) : common_.host_bytes;
  const double tiles = std::min(part_of_memory * memory, common_.task_bytes / 2) /
                       static_cast<double>(tile * tile * entry_bytes + 1);
  return std::clamp<Index>(static_cast<Index>(std::sqrt(2 * tiles)) - 1, 1, most);
}

// Only where GPUs do all updates.
bool Tuning::half_precision_pays(Index tile) const { return is_for_gpus(tile); }

bool Tuning::integers_pay(const IntegerCosts& costs) const {
  // What an H100 sustains within its power.
  constexpr double part_of_fp64_peak = 0.8;
  // A pass over an entry's residues is bound by the memory, and takes as long as so many products.
  constexpr double products_in_pass = 460;
  constexpr double per_task = 10e-6;
  // The critical path gets longer.
  constexpr double per_step = 0.1e-3;
  if (!is_for_gpus(costs.tile) || common_.gpu_integer_ops == 0) return false;
  const double native = (costs.is_complex ? 8 : 2) * costs.products / (part_of_fp64_peak * common_.gpu_flops);
  const double integer =
      2 * costs.planes * (costs.products + products_in_pass * costs.passed_entries) / common_.gpu_integer_ops;
  return (native - integer - per_task * costs.tasks) / static_cast<double>(common_.ranks * common_.gpus) >
         per_step * costs.steps;
}

// Within a panel only the owners of one column have work, so several GPUs need the updates of earlier panels.
Index Tuning::longest_integer_panel(Index tile) const {
  constexpr Index columns = 8192;
  return common_.ranks > 1 || common_.gpus > 1 ? std::clamp<Index>(columns / tile, 2, 8)
                                               : std::numeric_limits<Index>::max();
}

// The steps and the checks pass over A some thirty times, and each is a chain of short tasks.
bool Tuning::mixed_precision_pays(Index n, Index sides) const {
  constexpr Index most_sides = 4;
  constexpr Index least_on_cores = 16384;
  constexpr double least_seconds_on_gpus = 0.12;
  if (sides > most_sides || common_.ranks > 1) return false;
  if (!has_gpus()) return n >= least_on_cores;
  return std::pow(n, 3) / 3 >= least_seconds_on_gpus * common_.gpu_flops * static_cast<double>(common_.gpus);
}

bool Tuning::has_room_beside_factor(double bytes) const {
  const double usable = common_.capped ? 0.5 : 0.9;
  return 2 * bytes <= usable * common_.working_bytes * static_cast<double>(common_.ranks);
}

Index Tuning::row_blocks(Index rows, Index entries) const {
  // A core takes several times as long for these as a task takes to submit.
  constexpr Index fewest_entries = Index{1} << 17U;
  // Sorting a block takes up to 40 bytes for each entry, out of the tenth of a GPU that StarPU does not have.
  constexpr Index gpu_bytes_per_entry = 360;
  // One launch fills a GPU. Cores get two blocks each, so that they can even out their work.
  const Index workers = has_gpus() ? common_.gpus : common_.cpus == 1 ? 1 : 2 * common_.cpus;
  const Index for_workers = std::clamp<Index>((entries + rows) / fewest_entries, 1, common_.ranks * workers);
  if (!has_gpus()) return for_workers;
  return std::max(for_workers,
                  divided_up(entries, std::max(common_.gpu_bytes / gpu_bytes_per_entry, fewest_entries)));
}

// A GPU has room for no more.
bool Tuning::sorts_one_block_at_a_time() const { return has_gpus(); }

// Enough to fill a GPU. They also make their tile so long that its total is taken there.
Index Tuning::lanes_in_sweep(Index tile) const { return is_for_gpus(tile) ? 1024 : 1; }

// A GPU wants long runs, as each step of a QR is two launches for a run. Cores want several each, and ranks
// enough for most of theirs to have no neighbour elsewhere.
int Tuning::runs_of_cells(Index points, Index entry_bytes) const {
  // About what a task has in its tiles and temporaries.
  const double bytes_per_point = 2048.0 * static_cast<double>(entry_bytes);
  const double most_bytes =
      std::min(common_.task_bytes, has_gpus() ? static_cast<double>(common_.gpu_bytes) / 100 : 0x1p26);
  const Index for_memory = 1 + static_cast<Index>(static_cast<double>(points) * bytes_per_point / most_bytes);
  const Index for_workers = has_gpus() ? 2 * common_.gpus : 4 * common_.cpus;
  return static_cast<int>(std::bit_ceil<std::size_t>(
      std::max(for_memory, common_.ranks * std::max<Index>(for_workers, common_.ranks > 1 ? 4 : 1))));
}

Index Tuning::tasks_at_once() const { return has_gpus() ? most_chosen_streams : common_.cpus; }

// The user's own function runs on cores.
bool Tuning::has_cheap_rows(Index points, bool has_formula) const {
  return points <= (has_gpus() && has_formula ? 1 << 18 : 1 << 14);
}

Index Tuning::most_points_of_exact_product() const { return has_gpus() ? 1 << 18 : 1 << 17; }

// A GPU computes them as fast as it would read them, and a core a tenth as fast.
bool Tuning::keeps_entries() const { return !has_gpus() && !common_.capped; }

// One task factors a cell. Past these it would take a minute.
Index Tuning::highest_rank() const { return has_gpus() ? 6144 : 2048; }

}  // namespace tegula::detail
