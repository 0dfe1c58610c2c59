#pragma once

#include <cuda_runtime_api.h>

#include "tegula/core/block.hpp"

namespace tegula::detail {

/// Finds the first bad pivot of a tile that cuSOLVER has factored, as Blas::potrf describes.
template <class T>
void check_pivots(cudaStream_t stream, Block<T> a, const int* info, double* failed);

}  // namespace tegula::detail
