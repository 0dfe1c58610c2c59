#pragma once

// Warps, shared memory and launches for our CUDA kernels. Kernels are launched by a function, not by <<<>>>,
// so that they are plain C++ to the linters.

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include <limits>

#include "core/device/cuda_status.hpp"
#include "core/device/device_block.hpp"

#ifndef __CUDACC__
// NOLINTBEGIN(readability-identifier-naming): CUDA's
#define __launch_bounds__(...)
#undef __grid_constant__
#define __grid_constant__
void __syncthreads();
void __syncwarp();
void __nanosleep(unsigned nanoseconds);
template <class Value>
Value __shfl_sync(unsigned lanes, Value value, int lane);
unsigned __ballot_sync(unsigned lanes, bool holds);
int __ffs(int bits);
template <class Value>
Value atomicAdd(Value* sum, Value term);
template <class Value>
Value __ldcs(const Value* address);
double rsqrt(double value);
// NOLINTEND(readability-identifier-naming)
#endif

namespace tegula::detail {

inline constexpr int warp = 32;

/// What a multiprocessor can hold of threads that take few registers, or a figure that all can.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ / 100 == 9 || __CUDA_ARCH__ / 100 == 10
inline constexpr int resident_threads = 2048;
#else
inline constexpr int resident_threads = 1024;
#endif

inline __device__ int own_lane() { return static_cast<int>(threadIdx.x) % warp; }
inline __device__ int own_warp() { return static_cast<int>(threadIdx.x) / warp; }

/// All the warp's lanes must ask at once.
template <class T>
__device__ Number<T> of_lane(int lane, Number<T> value) {
  return {__shfl_sync(~0U, value.re, lane), is_complex<T> ? __shfl_sync(~0U, value.im, lane) : 0};
}

/// A matrix in shared memory. Real and imaginary parts lie apart, as tensor cores take them.
template <class T, int columns, int ld>
struct SharedBlock {
  Real<T> parts[parts_in<T>][columns][ld];  // NOLINT(modernize-avoid-c-arrays): std::array is not for devices

  [[nodiscard]] __device__ Number<T> get(int i, int j) const {
    return {parts[0][j][i], is_complex<T> ? parts[parts_in<T> - 1][j][i] : 0};
  }
  __device__ void set(int i, int j, Number<T> value) {
    parts[0][j][i] = value.re;
    if constexpr (is_complex<T>) parts[1][j][i] = value.im;
  }
};

inline unsigned blocks_for(int items, int per_block) { return divided_up(items, per_block); }

/// Of the current GPU.
inline int attribute_of_gpu(cudaDeviceAttr attribute) {
  int gpu = 0;
  int value = 0;
  check(cudaGetDevice(&gpu));
  check(cudaDeviceGetAttribute(&value, attribute, gpu));
  return value;
}

inline int multiprocessors() { return attribute_of_gpu(cudaDevAttrMultiProcessorCount); }

/// Gives the bytes that `launch_sharing` may then ask for. The kernel may declare 1 kB more.
template <class... Parameters>
int allow_most_shared_memory(void (*kernel)(Parameters...)) {
  const int bytes = attribute_of_gpu(cudaDevAttrMaxSharedMemoryPerBlockOptin) - 1024;
  check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                             cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  return bytes;
}

template <class... Parameters>
void launch_sharing(std::size_t bytes, void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                    cudaStream_t stream, std::type_identity_t<Parameters>... arguments) {
  const cudaLaunchConfig_t configuration{blocks, threads, bytes, stream, nullptr, 0};
  check(cudaLaunchKernelEx(&configuration, kernel, arguments...));
}

template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, cudaStream_t stream,
            std::type_identity_t<Parameters>... arguments) {
  launch_sharing(0, kernel, blocks, threads, stream, arguments...);
}

/// For blocks that all wait for each other, and so must all be on the GPU at once.
template <class... Parameters>
void launch_together(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, cudaStream_t stream,
                     std::type_identity_t<Parameters>... arguments) {
  cudaLaunchAttribute together{};
  together.id = cudaLaunchAttributeCooperative;
  together.val.cooperative = 1;
  const cudaLaunchConfig_t configuration{blocks, threads, 0, stream, &together, 1};
  check(cudaLaunchKernelEx(&configuration, kernel, arguments...));
}

/// What the first thread computes, for all the block's threads. What it has seen of memory, they see.
template <class Compute>
__device__ int from_first_thread(Compute compute) {
  __shared__ int value;
  __syncthreads();
  if (threadIdx.x == 0) value = compute();
  __syncthreads();
  return value;
}

/// Orders this thread's accesses to memory, as the whole GPU sees them. It is lighter than __threadfence.
inline __device__ void fence() {
#ifdef __CUDA_ARCH__
  asm volatile("fence.acq_rel.gpu;" : : : "memory");
#endif
}

/// Blocks that wait for each other take their work in the order in which they really start. So a block waits
/// only for some that are running, however few of them the GPU has room for.
inline __device__ int next_ticket(int* counter) {
  return from_first_thread([&] { return atomicAdd(counter, 1); });
}

template <class T>
__device__ Number<T> sum_over_warp(Number<T> value) {
  for (int half = warp / 2; half > 0; half /= 2) value = value + of_lane(own_lane() ^ half, value);
  return value;
}

/// Among `count` lanes that are so far apart, the k-th gets the sum of their terms k. They swap halves of
/// their terms until each has one.
template <class T, int count, int half = count / 2>
// NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array is not for devices
__device__ Number<T> total_for_each_lane(Number<T> (&terms)[count], int apart) {
  // In a loop over the halves, the compiler would keep many terms in memory.
  if constexpr (half == 0) {
    return terms[0];
  } else {
    const bool upper = (own_lane() & half * apart) != 0;
#pragma unroll
    for (int k = 0; k < half; ++k) {
      const Number<T> low = terms[k];
      const Number<T> high = terms[k + half];
      const Number<T> given{upper ? low.re : high.re, upper ? low.im : high.im};
      const Number<T> kept{upper ? high.re : low.re, upper ? high.im : low.im};
      terms[k] = kept + of_lane(own_lane() ^ half * apart, given);
    }
    return total_for_each_lane<T, count, half / 2>(terms, apart);
  }
}

/// Joins the values of a block's `threads` threads, a power of two, and gives all the result.
template <int threads, class Value, class Joined>
__device__ Value join_over_block(Value value, Joined joined) {
  // Shared memory takes no type with initializers.
  alignas(Value) __shared__ char bytes[threads * sizeof(Value)];  // NOLINT(modernize-avoid-c-arrays)
  auto* values = reinterpret_cast<Value*>(bytes);
  // An earlier call's result may still be being read.
  __syncthreads();
  values[threadIdx.x] = value;
  for (unsigned half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) values[threadIdx.x] = joined(values[threadIdx.x], values[threadIdx.x + half]);
  }
  __syncthreads();
  return values[0];
}

}  // namespace tegula::detail
