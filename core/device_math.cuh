#pragma once

// Scalars, blocks and launches for our kernels. Kernels are launched by a function, not by <<<>>>, so that
// they are plain C++ to the linters.

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include <cmath>

#include "tegula/core/block.hpp"
#include "tegula/core/cuda_status.hpp"

#ifndef __CUDACC__
// NOLINTBEGIN(readability-identifier-naming): CUDA's
#define __launch_bounds__(threads)
void __syncthreads();
template <class Value>
Value __shfl_sync(unsigned lanes, Value value, int lane);
// NOLINTEND(readability-identifier-naming)
#endif

namespace tegula::detail {

inline constexpr int warp = 32;

/// A scalar of any of our types. For a real one the compiler drops the imaginary part.
template <class T>
struct Number {
  Real<T> re = 0;
  Real<T> im = 0;

  static Number from(T value) { return {std::real(value), std::imag(value)}; }

  [[nodiscard]] __device__ bool is_zero() const { return re == 0 && im == 0; }
  [[nodiscard]] __device__ Number conjugated(bool flip = true) const { return {re, flip ? -im : im}; }
  [[nodiscard]] __device__ double magnitude() const {
    return is_complex<T> ? hypot(static_cast<double>(re), static_cast<double>(im))
                         : fabs(static_cast<double>(re));
  }
  [[nodiscard]] __device__ Number reciprocal() const {
    if (!is_complex<T>) return {1 / re, 0};
    const auto size = static_cast<Real<T>>(magnitude());
    return {re / size / size, -im / size / size};
  }
  /// All the warp's lanes must ask at once.
  [[nodiscard]] __device__ Number of_lane(int lane) const {
    return {__shfl_sync(~0U, re, lane), is_complex<T> ? __shfl_sync(~0U, im, lane) : 0};
  }
  __device__ Number operator-(Number other) const { return {re - other.re, im - other.im}; }
  __device__ Number operator+(Number other) const { return {re + other.re, im + other.im}; }
  __device__ Number operator*(Number other) const {
    if (!is_complex<T>) return {re * other.re, 0};
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
};

/// A Block for kernels, indexed as it is seen.
template <class T>
class DeviceBlock {
 public:
  template <class Entry>
  explicit DeviceBlock(const Block<Entry>& block)
      : parts_(reinterpret_cast<Real<T>*>(const_cast<T*>(block.data))),
        rows_(block.rows()),
        columns_(block.columns()),
        ld_(block.ld),
        orientation_(block.orientation) {}

  [[nodiscard]] __device__ int rows() const { return rows_; }
  [[nodiscard]] __device__ int columns() const { return columns_; }
  [[nodiscard]] __device__ bool transposed() const { return orientation_.transposed; }

  [[nodiscard]] __device__ Number<T> get(Index i, Index j) const {
    const Real<T>* entry = at(i, j);
    return Number<T>{entry[0], is_complex<T> ? entry[1] : 0}.conjugated(orientation_.conjugated);
  }
  __device__ void set(Index i, Index j, Number<T> value) const {
    Real<T>* entry = at(i, j);
    entry[0] = value.re;
    if (is_complex<T>) entry[1] = value.conjugated(orientation_.conjugated).im;
  }

 private:
  [[nodiscard]] __device__ Real<T>* at(Index i, Index j) const {
    return parts_ + (is_complex<T> ? 2 : 1) * (transposed() ? j + i * ld_ : i + j * ld_);
  }

  Real<T>* parts_;
  int rows_;
  int columns_;
  int ld_;
  Orientation orientation_;
};

inline unsigned blocks_for(int items, int per_block) { return (items + per_block - 1) / per_block; }

template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, cudaStream_t stream,
            std::type_identity_t<Parameters>... arguments) {
  const cudaLaunchConfig_t configuration{blocks, threads, 0, stream, nullptr, 0};
  check(cudaLaunchKernelEx(&configuration, kernel, arguments...));
}

/// Joins the values of a block's `threads` threads, a power of two, and gives all the result.
template <int threads, class Value, class Joined>
__device__ Value join_over_block(Value value, Joined joined) {
  __shared__ Value values[threads];  // NOLINT(modernize-avoid-c-arrays): std::array is not for devices
  values[threadIdx.x] = value;
  for (unsigned half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) values[threadIdx.x] = joined(values[threadIdx.x], values[threadIdx.x + half]);
  }
  __syncthreads();
  return values[0];
}

}  // namespace tegula::detail
