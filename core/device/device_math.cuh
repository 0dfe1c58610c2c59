#pragma once

// Scalars, blocks and launches for our CUDA kernels. Kernels are launched by a function, not by <<<>>>, so
// that they are plain C++ to the linters.

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include <climits>
#include <cmath>
#include <limits>

#include "core/base/anywhere.hpp"
#include "core/base/block.hpp"
#include "core/device/cuda_status.hpp"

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
  template <class Other>
  [[nodiscard]] __device__ Number<Other> as() const {
    return {static_cast<Real<Other>>(re), static_cast<Real<Other>>(im)};
  }
  __device__ Number operator-(Number other) const { return {re - other.re, im - other.im}; }
  __device__ Number operator+(Number other) const { return {re + other.re, im + other.im}; }
  [[nodiscard]] __device__ Number times(Real<T> factor) const { return {re * factor, im * factor}; }
  __device__ Number operator*(Number other) const {
    if (!is_complex<T>) return {re * other.re, 0};
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  /// The reciprocal of a tiny divisor would overflow.
  __device__ Number operator/(Number other) const {
    if (!is_complex<T>) return {re / other.re, 0};
    const auto size = static_cast<Real<T>>(other.magnitude());
    const Number turned = *this * Number{other.re / size, -other.im / size};
    return {turned.re / size, turned.im / size};
  }
};

/// A Block for CUDA kernels, indexed as it is seen.
template <class T>
class DeviceBlock {
 public:
  DeviceBlock() = default;
  template <class Entry>
  explicit DeviceBlock(const Block<Entry>& block)
      : parts_(reinterpret_cast<Real<T>*>(const_cast<T*>(block.data))),
        rows_(block.rows()),
        columns_(block.columns()),
        row_step_(block.orientation.transposed ? block.ld : 1),
        column_step_(block.orientation.transposed ? 1 : block.ld),
        orientation_(block.orientation) {}

  [[nodiscard]] __device__ static DeviceBlock column(T* entries, int rows) {
    DeviceBlock block;
    block.parts_ = reinterpret_cast<Real<T>*>(entries);
    block.rows_ = rows;
    block.columns_ = block.row_step_ = 1;
    return block;
  }

  /// With its rows and columns numbered from the end, so that an upper triangle becomes a lower one.
  [[nodiscard]] DeviceBlock reversed(bool reverse = true) const {
    DeviceBlock other = *this;
    if (!reverse) return other;
    other.parts_ = at(rows_ - 1, columns_ - 1);
    other.row_step_ = -row_step_;
    other.column_step_ = -column_step_;
    return other;
  }

  [[nodiscard]] __host__ __device__ int rows() const { return rows_; }
  [[nodiscard]] __host__ __device__ int columns() const { return columns_; }
  [[nodiscard]] __device__ bool transposed() const { return orientation_.transposed; }

  [[nodiscard]] __device__ Number<T> get(int i, int j) const { return read(at(i, j)); }
  [[nodiscard]] __device__ Number<T> read(const Real<T>* entry) const {
    return Number<T>{entry[0], is_complex<T> ? entry[1] : 0}.conjugated(orientation_.conjugated);
  }
  /// All from (i, j) on. Constant offsets into this take few instructions.
  [[nodiscard]] __device__ DeviceBlock from(int i, int j) const {
    DeviceBlock part = *this;
    part.parts_ = at(i, j);
    part.rows_ -= i;
    part.columns_ -= j;
    part.reach_ += i - j;
    return part;
  }
  [[nodiscard]] __device__ DeviceBlock first_columns(int count) const {
    DeviceBlock part = *this;
    part.columns_ = least(columns_, count);
    return part;
  }
  /// The same entries, of which it `has` only those on and below the diagonal.
  [[nodiscard]] DeviceBlock lower() const {
    DeviceBlock triangle = *this;
    triangle.reach_ = 0;
    return triangle;
  }
  [[nodiscard]] __device__ bool has(int i, int j) const {
    return i < rows_ && j < columns_ && j - i <= reach_;
  }
  [[nodiscard]] __device__ Number<T> get_or_zero(int i, int j) const {
    const Real<T>* entry = at(i, j);
    return has(i, j) ? read(entry) : Number<T>{};
  }
  __device__ void set(int i, int j, Number<T> value) const { write(at(i, j), value); }
  __device__ void set_if_there(int i, int j, Number<T> value) const {
    Real<T>* entry = at(i, j);
    if (has(i, j)) write(entry, value);
  }
  __device__ void write(Real<T>* entry, Number<T> value) const {
    entry[0] = value.re;
    if (is_complex<T>) entry[1] = value.conjugated(orientation_.conjugated).im;
  }
  [[nodiscard]] __host__ __device__ Real<T>* at(int i, int j) const {
    return parts_ + Index{parts_in<T> * i} * row_step_ + Index{parts_in<T> * j} * column_step_;
  }

 private:
  Real<T>* parts_ = nullptr;
  int rows_ = 0;
  int columns_ = 0;
  int row_step_ = 0;
  int column_step_ = 0;
  int reach_ = INT_MAX / 2;
  Orientation orientation_;
};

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

template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, cudaStream_t stream,
            std::type_identity_t<Parameters>... arguments) {
  const cudaLaunchConfig_t configuration{blocks, threads, 0, stream, nullptr, 0};
  check(cudaLaunchKernelEx(&configuration, kernel, arguments...));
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
  for (int half = warp / 2; half > 0; half /= 2) value = value + value.of_lane(own_lane() ^ half);
  return value;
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
