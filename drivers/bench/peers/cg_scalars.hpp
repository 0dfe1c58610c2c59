#pragma once

#include <cuda_runtime.h>

namespace tegula::detail {

/// Leaves above / below, and its negative after it. All are on the GPU.
void queue_quotients(cudaStream_t stream, const double* above, const double* below, double* quotients);

}  // namespace tegula::detail
