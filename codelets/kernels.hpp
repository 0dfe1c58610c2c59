#pragma once

#include <cuda_runtime_api.h>

#include "tegula/codelets/blas.hpp"

namespace tegula::detail {

/// Goes over the pivots of a tile that cuSOLVER has factored, as Blas::potrf describes.
template <class T>
void check_pivots(cudaStream_t stream, Block<T> a, const int* info, Pivots* pivots);

template <class T>
void set_identity(cudaStream_t stream, Block<T> a);

}  // namespace tegula::detail
