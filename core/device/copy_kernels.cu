#include "core/device/copy_kernels.hpp"

#include "core/device/device_math.cuh"

namespace tegula::detail {
namespace {

constexpr int threads = 256;

template <class T>
__global__ void copy_kernel(DeviceBlock<T> from, DeviceBlock<T> to, Diagonals only) {
  const Index i = blockIdx.x * blockDim.x + threadIdx.x;
  const Index j = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < to.rows() && j < to.columns() && i - j >= only.lowest && i - j <= only.highest)
    to.set(i, j, from.get(i, j));
}

template <class T>
__global__ void spots_kernel(DeviceBlock<T> list, const Spot* spots, DeviceBlock<T> tile, bool into_tile,
                             const std::uint32_t* picks) {
  const Index k = blockIdx.x * blockDim.x + threadIdx.x;
  if (k >= list.rows()) return;
  const Spot spot = spots[k];
  if (into_tile) {
    tile.set(spot.row, spot.column,
             list.read(list.at(0, 0) + parts_in<T> * (picks == nullptr ? k : Index{picks[k]})));
  } else {
    list.set(k, 0, tile.get(spot.row, spot.column));
  }
}

void queue_spots(cudaStream_t stream, const RawBlock& list, const Spot* spots, const RawBlock& tile,
                 bool into_tile, const std::uint32_t* picks = nullptr) {
  with_type_of_size(tile.element_size, [&]<class T>(T /*type*/) {
    launch(spots_kernel<T>, blocks_for(static_cast<int>(list.rows), threads), threads, stream,
           DeviceBlock<T>(list.as<T>()), spots, DeviceBlock<T>(tile.as<T>()), into_tile, picks);
  });
}

}  // namespace

bool has_kernels_for_current_gpu() {
  cudaFuncAttributes attributes{};
  const cudaError_t status =
      cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(copy_kernel<float>));
  if (status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidDeviceFunction) check(status);
  cudaGetLastError();
  return status == cudaSuccess;
}

void queue_copy(cudaStream_t stream, const RawBlock& from, const RawBlock& to, Diagonals only,
                Orientation seen) {
  with_type_of_size(to.element_size, [&]<class T>(T /*type*/) {
    const Block<T> target = to.as<T>();
    launch(copy_kernel<T>, {blocks_for(target.rows(), warp), blocks_for(target.columns(), threads / warp)},
           {warp, threads / warp}, stream, DeviceBlock<T>(from.as<T>().seen(seen)), DeviceBlock<T>(target),
           only);
  });
}

void queue_scatter(cudaStream_t stream, const RawBlock& list, const Spot* spots, const RawBlock& tile,
                   const std::uint32_t* picks) {
  queue_spots(stream, list, spots, tile, true, picks);
}

void queue_gather(cudaStream_t stream, const RawBlock& tile, const Spot* spots, const RawBlock& list) {
  queue_spots(stream, list, spots, tile, false);
}

}  // namespace tegula::detail
