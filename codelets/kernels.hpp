#pragma once

#include <cuda_runtime_api.h>

#include "tegula/codelets/blas.hpp"

namespace tegula::detail {

/// Goes over the pivots of a tile that cuSOLVER has factored, as Blas::potrf describes.
template <class T>
void check_pivots(cudaStream_t stream, Block<T> a, const int* info, Pivots* pivots);

template <class T>
void set_identity(cudaStream_t stream, Block<T> a);

/// What registers and shared memory have room for.
template <class T>
inline constexpr int largest_substitution = sizeof(T) > sizeof(double) ? 128 : 256;

/// b = a⁻¹ b for the triangle of a that is `seen`, up to that order. Both may be seen in any way.
template <class T>
void substitute_in_tile(cudaStream_t stream, Triangle seen, Block<const T> a, Block<T> b);

}  // namespace tegula::detail
