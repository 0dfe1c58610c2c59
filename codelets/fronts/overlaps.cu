#include "codelets/fronts/large_fronts.hpp"
#include "core/device/device_math.cuh"
#include "core/device/gpu.hpp"

namespace tegula::detail {
namespace {

constexpr int threads = 256;
// Enough loads on their way for each thread to keep the memory busy.
constexpr int columns_at_once = 4;

template <class T>
__global__ void __launch_bounds__(threads) overlap_kernel(Way way, Overlap overlap, const int* indices,
                                                          DeviceBlock<T> child, DeviceBlock<T> parent) {
  const auto i = static_cast<int>(blockIdx.x * threads + threadIdx.x);
  const auto left = static_cast<int>(blockIdx.y * columns_at_once);
  if (!child.has(i, left)) return;
  const int row = indices[overlap.row_indices + i] - overlap.top;
  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices
  int columns[columns_at_once];
  Number<T> values[columns_at_once];
  // NOLINTEND(modernize-avoid-c-arrays)
#pragma unroll
  for (int k = 0; k < columns_at_once; ++k) {
    const int j = left + k;
    if (!child.has(i, j)) continue;
    columns[k] = overlap.column_indices == Overlap::as_they_are
                     ? j
                     : indices[overlap.column_indices + j] - overlap.left;
    values[k] = parent.get(row, columns[k]);
    if (way == Way::up) values[k] = values[k] + child.get(i, j);
  }
#pragma unroll
  for (int k = 0; k < columns_at_once; ++k) {
    if (child.has(i, left + k))
      way == Way::up ? parent.set(row, columns[k], values[k]) : child.set(i, left + k, values[k]);
  }
}

}  // namespace

template <class Device, class T>
void Overlaps<Device, T>::move(Device& device, Way way, const Overlap& overlap, const int* indices, T* child,
                               Block<T> parent) {
  const DeviceBlock<T> block(Block<T>{child + overlap.start, overlap.rows, overlap.columns, overlap.ld, {}});
  launch(overlap_kernel<T>, {blocks_for(overlap.rows, threads), blocks_for(overlap.columns, columns_at_once)},
         threads, device.stream(), way, overlap, indices, overlap.is_triangle ? block.lower() : block,
         DeviceBlock<T>(parent));
}

template <class Device, class T>
void Overlaps<Device, T>::clear(Device& device, Block<T> tile) {
  check(cudaMemsetAsync(tile.data, 0, sizeof(T) * tile.ld * tile.columns(), device.stream()));
}

#define TEGULA_INSTANTIATE(T) template struct Overlaps<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
