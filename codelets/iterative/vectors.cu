#include "codelets/iterative/ratio.cuh"
#include "codelets/iterative/vectors.hpp"
#include "core/device/device_math.cuh"
#include "core/device/gpu.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

constexpr int threads = 512;

/// A run as a CUDA kernel's argument. Tiles past its end have no rows.
template <class T>
struct DeviceRun {
  template <class Tiles>
  explicit DeviceRun(const Tiles& run) {
    for (std::size_t k = 0; k < run.size(); ++k) tiles[k] = DeviceBlock<T>(run[k]);
  }

  DeviceBlock<T> tiles[longest_run];
};

template <class T>
__device__ double weight_in(const DeviceBlock<T>& weights, int row) {
  return weights.rows() > 0 ? weights.get(row, 0).re : 1;
}

template <class T>
struct Reducer {
  bool of_magnitudes;
  Join join;

  __device__ Number<T> operator()(Number<T> one, Number<T> other) const {
    return of_magnitudes ? Number<T>{joined(join, one.re, other.re)} : one + other;
  }
};

// A block has one column of one tile.
template <class T>
__global__ void reduce_tiles_kernel(Reducer<T> reduce, const __grid_constant__ DeviceRun<T> x,
                                    const __grid_constant__ DeviceRun<T> y, DeviceBlock<T> parts) {
  const auto j = static_cast<int>(blockIdx.x);
  const auto k = static_cast<int>(blockIdx.y);
  Number<T> total;
  for (auto i = static_cast<int>(threadIdx.x); i < x.tiles[k].rows(); i += threads) {
    const Number<T> entry = x.tiles[k].get(i, j);
    total = reduce(total, reduce.of_magnitudes ? Number<T>{entry.magnitude() * weight_in(y.tiles[k], i)}
                                               : entry.conjugated() * y.tiles[k].get(i, j));
  }
  total = join_over_block<threads>(total, reduce);
  if (threadIdx.x == 0) parts.set(k, j, total);
}

template <class T>
__global__ void reduce_parts_kernel(Reducer<T> reduce, DeviceBlock<T> parts, bool adds,
                                    DeviceBlock<T> result) {
  const auto j = static_cast<int>(blockIdx.x);
  const Number<T> total =
      join_over_block<longest_run>(parts.get_or_zero(static_cast<int>(threadIdx.x), j), reduce);
  if (threadIdx.x == 0) result.set(0, j, adds ? reduce(result.get(0, j), total) : total);
}

template <class T, class X, class Y>
__global__ void combine_kernel(DeviceRatio<T> alpha, const __grid_constant__ DeviceRun<T> weights,
                               const __grid_constant__ DeviceRun<X> x, DeviceRatio<T> beta,
                               const __grid_constant__ DeviceRun<Y> y) {
  const auto j = static_cast<int>(blockIdx.x);
  const auto k = static_cast<int>(blockIdx.y);
  const auto i = static_cast<int>(blockIdx.z * threads + threadIdx.x);
  if (i >= x.tiles[k].rows()) return;
  Number<T> sum = alpha.in(j)*x.tiles[k].get(i, j).template as<T>().times(weight_in(weights.tiles[k], i));
  if (beta.factor != 0) sum = sum + beta.in(j)*y.tiles[k].get(i, j).template as<T>();
  y.tiles[k].set(i, j, sum.template as<Y>());
}

}  // namespace

template <class Device, class T>
void Reduction<Device, T>::reduce(Device& device, std::optional<Join> join, const Run<T>& x, const Run<T>& y,
                                  bool adds, Block<T> result) {
  const Reducer<T> reduction{join.has_value(), join.value_or(Join::sum)};
  const DeviceBlock<T> parts(scratch_block<T>(device, static_cast<int>(x.size()), result.columns()));
  launch(reduce_tiles_kernel<T>, dim3(parts.columns(), parts.rows()), threads, device.stream(), reduction,
         DeviceRun<T>(x), DeviceRun<T>(y), parts);
  launch(reduce_parts_kernel<T>, parts.columns(), longest_run, device.stream(), reduction, parts, adds,
         DeviceBlock<T>(result));
}

template <class Device, class T, class X, class Y>
void Combination<Device, T, X, Y>::combine(Device& device, const Run<T>& scalars, Ratio alpha,
                                           const Run<T>& weights, const Run<X>& x, Ratio beta,
                                           const std::vector<Block<Y>>& y) {
  const int rows = std::ranges::max(y, {}, &Block<Y>::rows).rows();
  launch(combine_kernel<T, X, Y>, dim3(y[0].columns(), y.size(), blocks_for(rows, threads)), threads,
         device.stream(), DeviceRatio<T>(alpha, scalars), DeviceRun<T>(weights), DeviceRun<X>(x),
         DeviceRatio<T>(beta, scalars), DeviceRun<Y>(y));
}

#define TEGULA_INSTANTIATE(T) TEGULA_FOR_EACH_COMBINATION(template, Gpu, T)
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
