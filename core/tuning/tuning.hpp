#pragma once

#include <limits>

#include "core/tuning/rates.hpp"
#include "core/tuning/thresholds.hpp"

namespace tegula::detail {

/// What every rank has at the least.
struct Common {
  Index ranks = 1;
  Index cpus = 0;
  Index gpus = 0;
  /// The peak in FP64 of the slowest GPU.
  double gpu_flops = 0;
  /// The least rate of integer products.
  double gpu_integer_ops = 0;
  /// The memory for tiles in each GPU, at the start.
  Index gpu_bytes = 0;
  /// That in which the tasks on large tiles run: the GPUs' if there are any, and else the host's.
  double working_bytes = 0;
  /// The host's.
  double host_bytes = 0;
  bool any_has_gpus = false;
  /// On any rank. They then get the work that cores would do sooner, too.
  bool gpus_asked_for = false;
  /// Whether any rank has a cap or a scratch folder. A task's tiles may then take at most `task_bytes`.
  bool capped = false;
  double task_bytes = std::numeric_limits<double>::infinity();
};

/// The workers of all ranks that would run some tasks.
struct Crew {
  Rates rates;
  double workers = 0;
  double ranks = 1;
};

/// The updates of a Cholesky factor, as integer products.
struct IntegerCosts {
  bool is_complex = false;
  /// The products of bytes for one of entries.
  int planes = 0;
  Index tile = 0;
  /// Of entries.
  double products = 0;
  /// Each time that they become residues, or come from them.
  double passed_entries = 0;
  double tasks = 0;
  double steps = 0;
};

inline constexpr Index smallest_band_tile = 32;

struct SizeRange {
  Index least = 0;
  Index most = 0;
};

/// Every choice of a tiling or a solver that depends on the hardware. All ranks make them alike.
class Tuning {
 public:
  explicit Tuning(const Common& common) : common_(common) {}

  // Dense and band matrices

  /// For panels of so many rows, or 0 if a task takes none whole.
  [[nodiscard]] Index largest_tile_within_caps(Index panel_rows) const;
  /// For a dimension of this length. LU's panel is the work of one core, so it wants narrower tiles.
  [[nodiscard]] Index dense_tile(Index length, bool suits_lu) const;
  /// For norms and products with a device array whose factor has tiles of this size.
  [[nodiscard]] Index tile_for_passes(Index tile) const;
  /// Whether such larger tiles gain more in the steps of mixed precision than they lose in its factor.
  [[nodiscard]] bool suits_mixed_cholesky(Index length, Index tile) const;
  /// The tile sizes worth trying for a band whose panels have so many rows, or 0 if a task takes none whole.
  [[nodiscard]] SizeRange band_tiles(Index half_bandwidth, Index panel_rows) const;
  [[nodiscard]] Crew crew_for(Index tile) const;
  [[nodiscard]] Index tiles_in_lu_update() const;
  /// The columns of tiles that one task takes in a triangular solve with one right-hand side.
  [[nodiscard]] Index columns_in_substitution(Index tile, double entries, Index entry_bytes) const;
  [[nodiscard]] bool half_precision_pays(Index tile) const;
  [[nodiscard]] bool integers_pay(const IntegerCosts& costs) const;
  /// In columns of tiles.
  [[nodiscard]] Index longest_integer_panel(Index tile) const;
  /// Whether a dense system's checked answers come sooner from a factor in low precision.
  [[nodiscard]] bool mixed_precision_pays(Index n, Index sides) const;
  /// Whether a matrix of so many bytes can stay where the tasks run, beside a factor as large.
  [[nodiscard]] bool has_room_beside_factor(double bytes) const;

  // Sparse matrices and their vectors

  /// The blocks of rows that keep all workers busy, and fit their memories.
  [[nodiscard]] Index row_blocks(Index rows, Index entries) const;
  [[nodiscard]] bool sorts_one_block_at_a_time() const;
  /// The partial sums of an inner product over a tile.
  [[nodiscard]] Index lanes_in_sweep(Index tile) const;

  // Kernel matrices

  /// The runs into which each level's cells are cut, over all ranks.
  [[nodiscard]] int runs_of_cells(Index points, Index entry_bytes) const;
  /// The most of a rank's tasks on them that run at once.
  [[nodiscard]] Index tasks_at_once() const;
  /// Whether a product with all entries takes no more than a few seconds.
  [[nodiscard]] bool has_cheap_rows(Index points, bool has_formula) const;
  /// Up to this many on each side, one product with the kernel is faster than its compression.
  [[nodiscard]] Index most_points_of_exact_product() const;
  /// Whether a formula's entries are better kept than computed again.
  [[nodiscard]] bool keeps_entries() const;
  [[nodiscard]] Index highest_rank() const;

 private:
  [[nodiscard]] bool has_gpus() const { return common_.gpus > 0; }
  [[nodiscard]] bool is_for_gpus(Index tile) const { return has_gpus() && tile > longest_side_for_cores; }

  Common common_;
};

}  // namespace tegula::detail
