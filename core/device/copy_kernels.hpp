#pragma once

// The copies that CUDA's own cannot make. Every address must be one that the current GPU can reach.

#include <cuda_runtime_api.h>

#include <span>

#include "core/memory/memory.hpp"

namespace tegula::detail {

/// Whether the build has code that it can run. All CUDA kernels are compiled for the same cards.
bool has_kernels_for_current_gpu();

void queue_copy(cudaStream_t stream, const RawBlock& from, const RawBlock& to, Diagonals only,
                Orientation seen);
/// `list` is a column with an entry for each spot. With `picks`, those are so far from its start.
void queue_scatter(cudaStream_t stream, const RawBlock& list, const Spot* spots, const RawBlock& tile,
                   const std::uint32_t* picks = nullptr);
void queue_gather(cudaStream_t stream, const RawBlock& tile, const Spot* spots, const RawBlock& list);

}  // namespace tegula::detail
