#include <cuda_fp16.h>

#include "codelets/blas/cuda_kernels.hpp"
#include "codelets/precision/conversion.hpp"
#include "core/device/device_math.cuh"
#include "core/device/gpu.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

constexpr int threads = 256;
// A thread has this many columns of one row on their way at once.
constexpr int width = 8;

__device__ int row_of_thread() { return static_cast<int>(blockIdx.x * threads + threadIdx.x); }
__device__ int first_column() { return static_cast<int>(blockIdx.y) * width; }

template <class T>
dim3 grid_for(const Block<T>& b) {
  return {blocks_for(b.rows(), threads), blocks_for(b.columns(), width)};
}

template <class T>
__global__ void roots_kernel(DeviceBlock<T> a, DeviceBlock<T> roots, DeviceBlock<T> inverse_roots) {
  const int i = row_of_thread();
  if (i >= a.rows()) return;
  const double root = sqrt(a.get(i, i).re);
  roots.set(i, 0, {root, 0});
  inverse_roots.set(i, 0, {1 / root, 0});
}

template <class T, class To>
__global__ void convert_kernel(DeviceBlock<T> rows, DeviceBlock<T> a, DeviceBlock<T> columns,
                               bool on_diagonal, Real<T> shift, DeviceBlock<To> b) {
  const int i = row_of_thread();
  const int left = first_column();
  const DeviceBlock<T> own = a.from(i, left);
  const Real<T> of_row = rows.get_or_zero(i, 0).re;
  Number<T> entries[width];
#pragma unroll
  for (int k = 0; k < width; ++k)
    entries[k] = own.get_or_zero(0, k).times(of_row).times(
        columns.rows() == 0 ? 1 : columns.get_or_zero(left + k, 0).re);
#pragma unroll
  for (int k = 0; k < width; ++k) {
    if (on_diagonal && i == left + k) entries[k] = {entries[k].re + shift, 0};
    b.from(i, left).set_if_there(0, k, entries[k].template as<To>());
  }
}

__device__ float rounded_to_half(float value) { return __half2float(__float2half_rn(value)); }

template <class T>
__global__ void round_kernel(DeviceBlock<T> a, Half<T>* b, int ld, Bits bits) {
  const DeviceBlock<T> own = a.from(row_of_thread(), first_column());
  Number<T> entries[width];
#pragma unroll
  for (int k = 0; k < width; ++k) entries[k] = own.get_or_zero(0, k).times(half_scale);
  b += row_of_thread() + Index{first_column()} * ld;
#pragma unroll
  for (int k = 0; k < width; ++k, b += ld) {
    if (!own.has(0, k)) return;
    if (bits == Bits::next)
      entries[k] = entries[k] - Number<T>{rounded_to_half(entries[k].re), rounded_to_half(entries[k].im)};
    if constexpr (is_complex<T>) {
      // Tensor cores might cut the bits off, and not round.
      auto* parts = reinterpret_cast<float*>(b);
      parts[0] = rounded_to_half(entries[k].re);
      parts[1] = rounded_to_half(entries[k].im);
    } else {
      b->bits = __half_raw(__float2half_rn(entries[k].re)).x;
    }
  }
}

}  // namespace

template <class Device, class T>
void DiagonalRoots<Device, T>::roots(Device& device, Block<const T> a, Block<T> roots,
                                     Block<T> inverse_roots) {
  launch(roots_kernel<T>, blocks_for(a.rows(), threads), threads, device.stream(), DeviceBlock<T>(a),
         DeviceBlock<T>(roots), DeviceBlock<T>(inverse_roots));
}

template <class Device, class T, class To>
void Conversion<Device, T, To>::convert(Device& device, Input rows, Input a, Input columns,
                                        std::optional<double> shift, Block<To> b) {
  launch(convert_kernel<T, To>, grid_for(b), threads, device.stream(), DeviceBlock<T>(rows),
         shift ? DeviceBlock<T>(a).lower() : DeviceBlock<T>(a), DeviceBlock<T>(columns), shift.has_value(),
         static_cast<Real<T>>(shift.value_or(0)), DeviceBlock<To>(b));
}

template <class T>
void round_tile(Gpu& gpu, Block<const T> a, Block<Half<T>> b, Bits bits) {
  launch(round_kernel<T>, grid_for(b), threads, gpu.stream(), DeviceBlock<T>(a), b.data, b.ld, bits);
}

TEGULA_FOR_EACH_CONVERSION(template, Gpu)
#define TEGULA_INSTANTIATE(T) \
  template void round_tile(Gpu&, Block<const Single<T>>, Block<Half<Single<T>>>, Bits);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
