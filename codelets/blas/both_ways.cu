// The products of a tile and of its adjoint with two vectors, or the sums of magnitudes in their rows, in one
// pass over it. Each thread block leaves its patch's sums, and a second CUDA kernel adds those up in a fixed
// order.

#include "codelets/blas/cuda_kernels.hpp"
#include "core/device/device_math.cuh"
#include "core/device/gpu.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

constexpr int warps = 8;
constexpr int threads = warps * warp;
constexpr int rows_per_lane = threads / warp;
constexpr int columns_per_warp = 8;
constexpr int patch_rows = threads;
constexpr int patch_columns = warps * columns_per_warp;

/// `sums.down` has a column for each column of patches, and `sums.across` one for each row of them.
template <class Entry, class T, bool of_magnitudes>
__global__ void __launch_bounds__(threads, 2)
    patch_kernel(DeviceBlock<Entry> a, bool hermitian, BothWays<DeviceBlock<T>> x,
                 BothWays<DeviceBlock<T>> sums) {
  __shared__ SharedBlock<T, warps, patch_rows> of_warps;
  const int top = static_cast<int>(blockIdx.x) * patch_rows;
  const int left = static_cast<int>(blockIdx.y) * patch_columns + own_warp() * columns_per_warp;
  const DeviceBlock<Entry> own = a.from(top + own_lane(), left);
  Number<T> x_down[rows_per_lane];
  Number<T> of_rows[rows_per_lane];
#pragma unroll
  for (int r = 0; r < rows_per_lane; ++r)
    x_down[r] = of_magnitudes ? Number<T>{1} : x.down.get_or_zero(top + own_lane() + r * warp, 0);
  Number<T> of_columns[columns_per_warp];
#pragma unroll
  for (int c = 0; c < columns_per_warp; ++c) {
    const Number<T> x_across = of_magnitudes ? Number<T>{1} : x.across.get_or_zero(left + c, 0);
#pragma unroll
    for (int r = 0; r < rows_per_lane; ++r) {
      Number<T> entry = own.get_or_zero(r * warp, c).template as<T>();
      if constexpr (of_magnitudes) entry = {own.get_or_zero(r * warp, c).magnitude()};
      // The diagonal is in both sums.
      if (hermitian && top + own_lane() + r * warp == left + c) entry = {entry.re / 2, 0};
      of_rows[r] = of_rows[r] + entry * x_across;
      of_columns[c] = of_columns[c] + entry.conjugated() * x_down[r];
    }
  }
#pragma unroll
  for (int c = 0; c < columns_per_warp; ++c) {
    const Number<T> sum = sum_over_warp(of_columns[c]);
    if (own_lane() == 0) sums.across.set_if_there(left + c, static_cast<int>(blockIdx.x), sum);
  }
#pragma unroll
  for (int r = 0; r < rows_per_lane; ++r) of_warps.set(own_lane() + r * warp, own_warp(), of_rows[r]);
  __syncthreads();
  const auto row = static_cast<int>(threadIdx.x);
  Number<T> sum;
  for (int other = 0; other < warps; ++other) sum = sum + of_warps.get(row, other);
  sums.down.set_if_there(top + row, static_cast<int>(blockIdx.y), sum);
}

template <class T>
__device__ Number<T> sum_of_row(const DeviceBlock<T>& sums, int i) {
  Number<T> sum;
#pragma unroll 8
  for (int j = 0; j < sums.columns(); ++j) sum = sum + sums.get(i, j);
  return sum;
}

template <class T>
__global__ void total_kernel(Number<T> alpha, BothWays<DeviceBlock<T>> sums, bool hermitian, Number<T> beta,
                             BothWays<DeviceBlock<T>> y) {
  const auto i = static_cast<int>(blockIdx.x * threads + threadIdx.x);
  const bool down = blockIdx.y == 0;
  const DeviceBlock<T> result = down ? y.down : y.across;
  if (i >= result.rows()) return;
  Number<T> sum = down ? sum_of_row(sums.down, i) : Number<T>{};
  if (!down || hermitian) sum = sum + sum_of_row(sums.across, i);
  result.set(i, 0, beta.is_zero() ? alpha * sum : alpha * sum + beta * result.get(i, 0));
}

template <bool of_magnitudes, class Entry, class T>
void sum_both_ways(Gpu& gpu, std::optional<Triangle> triangle, T alpha, Block<const Entry> a,
                   BothWays<Block<const T>> x, T beta, BothWays<Block<T>> y) {
  const dim3 patches{blocks_for(a.rows(), patch_rows), blocks_for(a.columns(), patch_columns)};
  const auto across = static_cast<int>(patches.y);
  const auto down = static_cast<int>(patches.x);
  const int longest = std::max(a.rows(), a.columns());
  const Block<T> room = scratch_block<T>(gpu, longest, across + down);
  const BothWays<Block<T>> sums{room.part(0, 0, a.rows(), across), room.part(0, across, a.columns(), down)};
  // Numbered from the end, an upper triangle is a lower one.
  const bool backwards = triangle == Triangle::upper;
  const auto turned = [&](const auto& pair) {
    return BothWays<DeviceBlock<T>>{DeviceBlock<T>(pair.down).reversed(backwards),
                                    DeviceBlock<T>(pair.across).reversed(backwards)};
  };
  const DeviceBlock<Entry> tile = DeviceBlock<Entry>(a).reversed(backwards);
  launch(patch_kernel<Entry, T, of_magnitudes>, patches, threads, gpu.stream(),
         triangle ? tile.lower() : tile, triangle.has_value(), turned(x), turned(sums));
  launch(total_kernel<T>, {blocks_for(longest, threads), triangle ? 1U : 2U}, threads, gpu.stream(),
         Number<T>::from(alpha), turned(sums), triangle.has_value(), Number<T>::from(beta), turned(y));
}

}  // namespace

template <class T>
void multiply_both_ways(Gpu& gpu, std::optional<Triangle> triangle, T alpha, Block<const T> a,
                        BothWays<Block<const T>> x, T beta, BothWays<Block<T>> y) {
  sum_both_ways<false>(gpu, triangle, alpha, a, x, beta, y);
}

template <class T>
void add_magnitudes_both_ways(Gpu& gpu, Block<const T> a, BothWays<Block<double>> sums) {
  sum_both_ways<true>(gpu, std::nullopt, 1.0, a, BothWays<Block<const double>>{}, 1.0, sums);
}

#define TEGULA_INSTANTIATE(T)                                                            \
  template void add_magnitudes_both_ways(Gpu&, Block<const T>, BothWays<Block<double>>); \
  template void multiply_both_ways(Gpu&, std::optional<Triangle>, T, Block<const T>,     \
                                   BothWays<Block<const T>>, T, BothWays<Block<T>>);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
