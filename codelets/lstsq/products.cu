// Each sum is cut into stretches, enough to fill the GPU. One launch takes the stretches, and a second adds
// them up in a fixed order. The vectors are the grid's first dimension, so that they share a in the cache.

#include "codelets/lstsq/products.hpp"
#include "core/device/device_math.cuh"
#include "core/device/gpu.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

constexpr int threads = 256;
/// Those of a warp, which share what it reads of x.
constexpr int sums_in_warp = 4;

template <class T>
struct Stretches {
  Pair<T>* sums;
  int length;

  [[nodiscard]] __device__ int first() const { return static_cast<int>(blockIdx.z) * length; }
  [[nodiscard]] __device__ Pair<T>& sum(int stretch, int i, int rows) const {
    return sums[(Index{stretch} * gridDim.x + blockIdx.x) * rows + i];
  }
};

/// A thread for each row.
template <class T>
__global__ void __launch_bounds__(threads)
    columns_kernel(DeviceBlock<T> a, DeviceBlock<T> x, Stretches<T> parts) {
  const auto i = static_cast<int>(blockIdx.y * threads + threadIdx.x);
  if (i >= a.rows()) return;
  const int end = least(a.columns(), parts.first() + parts.length);
  Pair<T> sum;
#pragma unroll 8
  for (int j = parts.first(); j < end; ++j)
    sum.subtract_product(a.get(i, j), Pair<T>::at(x, j, static_cast<int>(blockIdx.x)));
  parts.sum(static_cast<int>(blockIdx.z), i, a.rows()) = sum;
}

/// A warp runs along a few rows, which are contiguous.
template <class T>
__global__ void __launch_bounds__(threads)
    rows_kernel(DeviceBlock<T> a, DeviceBlock<T> x, Stretches<T> parts) {
  const int top = (static_cast<int>(blockIdx.y) * threads / warp + own_warp()) * sums_in_warp;
  if (top >= a.rows()) return;
  const int end = least(a.columns(), parts.first() + parts.length);
  Pair<T> sums[sums_in_warp];
#pragma unroll 2
  for (int j = parts.first() + own_lane(); j < end; j += warp) {
    const Pair<T> factor = Pair<T>::at(x, j, static_cast<int>(blockIdx.x));
#pragma unroll
    for (int k = 0; k < sums_in_warp; ++k)
      sums[k].subtract_product(a.get(least(top + k, a.rows() - 1), j), factor);
  }
#pragma unroll
  for (int k = 0; k < sums_in_warp; ++k) {
    Pair<T> sum = sums[k];
    for (int half = warp / 2; half > 0; half /= 2)
      sum.add(Pair<T>::of(of_lane<T>(own_lane() ^ half, {sum.re.high, sum.im.high}),
                          of_lane<T>(own_lane() ^ half, {sum.re.low, sum.im.low})));
    if (own_lane() == 0 && top + k < a.rows())
      parts.sum(static_cast<int>(blockIdx.z), top + k, a.rows()) = sum;
  }
}

template <class T>
__global__ void __launch_bounds__(threads) total_kernel(Stretches<T> parts, int count, DeviceBlock<T> y) {
  const auto i = static_cast<int>(blockIdx.y * threads + threadIdx.x);
  if (i >= y.rows()) return;
  Pair<T> total;
#pragma unroll 8
  for (int stretch = 0; stretch < count; ++stretch) total.add(parts.sum(stretch, i, y.rows()));
  total.add_to(y, i, static_cast<int>(blockIdx.x));
}

}  // namespace

template <class Device, class T>
void PairBlas<Device, T>::subtract_product(Device& device, Block<const T> a, Block<const T> x, Block<T> y) {
  constexpr int wanted_blocks = 1024;
  constexpr int most_stretches = 256;
  const bool is_by_rows = a.orientation.transposed;
  const int sides = x.columns() / 2;
  const unsigned down = blocks_for(a.rows(), is_by_rows ? threads / warp * sums_in_warp : threads);
  const int wanted = std::clamp(wanted_blocks / sides / static_cast<int>(down), 1, most_stretches);
  const int granule = is_by_rows ? 16 * warp : warp;
  const int length = divided_up(divided_up(a.columns(), wanted), granule) * granule;
  const int count = divided_up(a.columns(), length);
  const std::shared_ptr<void> room = device.room(sizeof(Pair<T>) * count * sides * a.rows());
  const Stretches<T> parts{static_cast<Pair<T>*>(room.get()), length};
  launch(is_by_rows ? rows_kernel<T> : columns_kernel<T>, dim3(sides, down, count), threads, device.stream(),
         DeviceBlock<T>(a), DeviceBlock<T>(x), parts);
  launch(total_kernel<T>, dim3(sides, blocks_for(a.rows(), threads)), threads, device.stream(), parts, count,
         DeviceBlock<T>(y));
}

#define TEGULA_INSTANTIATE(T) template struct PairBlas<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
