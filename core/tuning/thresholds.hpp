#pragma once

// The sizes at which another kind of worker becomes the faster one. They need no runtime, so they also say
// whether to start one, and with what.

#include "tegula/types.hpp"

namespace tegula::detail {

/// Past this, a core takes so much longer than a GPU that it holds the graph up, and the tile would cross the
/// bus.
inline constexpr Index longest_side_for_cores = 256;
constexpr bool is_large_for_cores(Index entries) {
  return entries > longest_side_for_cores * longest_side_for_cores;
}
/// Up to this, a core ends a task before a GPU has started it.
inline constexpr Index longest_tiny_side = 96;

/// For a smaller matrix the cores have finished long before a GPU has started.
constexpr bool is_worth_starting_gpus(Index rows) { return rows >= 4096; }

/// Work of at most so many flops takes one core no longer than it would take to share.
inline constexpr double most_flops_on_calling_thread = 4e6;

/// Up to this, the calling thread has solved a dense system before workers could have shared the work.
inline constexpr Index largest_order_without_tasks = 512;

/// A band with at most so many entries below the diagonal of a column has tiles too small for a task each,
/// and is factored in fronts.
inline constexpr Index widest_narrow_band = 96;

/// From here on the drop-in's first call, which starts the runtime, wins on a GPU.
inline constexpr int least_rows_for_drop_in = 8192;
/// Narrower bands are faster without tiles.
inline constexpr int least_half_bandwidth_for_drop_in = 1024;

/// Enough streams for updates to fill a GPU while the panels' CUDA kernels, which are bound by latency, run.
/// A band needs the most. Each takes 70 MB of the GPU.
inline constexpr int fewest_chosen_streams = 5;
inline constexpr int most_chosen_streams = 8;

}  // namespace tegula::detail
