// The products of a tile and of its adjoint with a few vectors each, or the sums of magnitudes in their rows,
// in one pass over it. Each thread block leaves its patch's sums, and a second CUDA kernel adds those up in a
// fixed order.

#include "codelets/blas/cuda_kernels.hpp"
#include "core/device/device_math.cuh"
#include "core/device/gpu.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

constexpr int warps = 8;
constexpr int threads = warps * warp;
/// A lane's entries stay in its registers for all columns of x.
template <class T>
constexpr int rows_per_lane = sizeof(T) > sizeof(double) ? 2 : 4;
constexpr int columns_per_warp = 8;
template <class T>
constexpr int patch_rows = rows_per_lane<T>* warp;
constexpr int patch_columns = warps * columns_per_warp;

/// For each column of x, `sums.down` has a column for each column of patches, and `sums.across` one for each
/// row of them.
template <class Entry, class T, bool of_magnitudes>
__global__ void __launch_bounds__(threads, 2)
    patch_kernel(DeviceBlock<Entry> a, bool hermitian, int sides, BothWays<DeviceBlock<T>> x,
                 BothWays<DeviceBlock<T>> sums) {
  constexpr int rows = rows_per_lane<Entry>;
  constexpr int height = patch_rows<Entry>;
  __shared__ SharedBlock<T, warps * few_columns, height> of_warps;
  __shared__ SharedBlock<T, few_columns, height + patch_columns> of_x;
  const int top = static_cast<int>(blockIdx.x) * height;
  const int left = static_cast<int>(blockIdx.y) * patch_columns + own_warp() * columns_per_warp;
  const DeviceBlock<Entry> own = a.from(top + own_lane(), left);
  Number<T> entries[rows][columns_per_warp];
#pragma unroll
  for (int k = 0; k < rows * columns_per_warp; ++k) {
    const int r = k % rows;
    const int c = k / rows;
    const Number<Entry> entry = own.get_or_zero(r * warp, c);
    entries[r][c] = entry.template as<T>();
    if constexpr (of_magnitudes) entries[r][c] = {entry.magnitude()};
    // The diagonal is in both sums.
    if (hermitian && top + own_lane() + r * warp == left + c) entries[r][c] = {entries[r][c].re / 2, 0};
  }
  if (const auto i = static_cast<int>(threadIdx.x); !of_magnitudes && i < height + patch_columns) {
    const DeviceBlock<T> row =
        i < height ? x.down.from(top + i, 0)
                   : x.across.from(static_cast<int>(blockIdx.y) * patch_columns + i - height, 0);
#pragma unroll
    for (int side = 0; side < few_columns; ++side) of_x.set(i, side, row.get_or_zero(0, side));
  }
  __syncthreads();
#pragma unroll 1
  for (int side = 0; side < sides; ++side) {
    const auto entry_of = [&](int i) { return of_magnitudes ? Number<T>{1} : of_x.get(i, side); };
    Number<T> of_rows[rows];
    Number<T> of_columns[columns_per_warp];
#pragma unroll
    for (int k = 0; k < rows * columns_per_warp; ++k) {
      const int r = k % rows;
      const int c = k / rows;
      of_rows[r] = of_rows[r] + entries[r][c] * entry_of(height + own_warp() * columns_per_warp + c);
      of_columns[c] = of_columns[c] + entries[r][c].conjugated() * entry_of(own_lane() + r * warp);
    }
    Number<T> sum = total_for_each_lane(of_columns, 1);
    for (int apart = columns_per_warp; apart < warp; apart *= 2) sum = sum + of_lane(own_lane() ^ apart, sum);
    if (own_lane() < columns_per_warp)
      sums.across.set_if_there(left + own_lane(), static_cast<int>(blockIdx.x) * sides + side, sum);
#pragma unroll
    for (int r = 0; r < rows; ++r) of_warps.set(own_lane() + r * warp, side * warps + own_warp(), of_rows[r]);
  }
  __syncthreads();
  for (auto k = static_cast<int>(threadIdx.x); k < height * sides; k += threads) {
    Number<T> sum;
    for (int other = 0; other < warps; ++other)
      sum = sum + of_warps.get(k % height, k / height * warps + other);
    sums.down.set_if_there(top + k % height, static_cast<int>(blockIdx.y) * sides + k / height, sum);
  }
}

template <class T>
__device__ Number<T> sum_of_row(const DeviceBlock<T>& sums, int i, int side, int sides) {
  Number<T> sum;
#pragma unroll 8
  for (int j = side; j < sums.columns(); j += sides) sum = sum + sums.get(i, j);
  return sum;
}

template <class T>
__global__ void total_kernel(Number<T> alpha, BothWays<DeviceBlock<T>> sums, bool hermitian, Number<T> beta,
                             BothWays<DeviceBlock<T>> y) {
  const auto i = static_cast<int>(blockIdx.x * threads + threadIdx.x);
  const auto side = static_cast<int>(blockIdx.z);
  const bool down = blockIdx.y == 0;
  const DeviceBlock<T> result = down ? y.down : y.across;
  if (i >= result.rows()) return;
  Number<T> sum = down ? sum_of_row(sums.down, i, side, result.columns()) : Number<T>{};
  if (!down || hermitian) sum = sum + sum_of_row(sums.across, i, side, result.columns());
  result.set(i, side, beta.is_zero() ? alpha * sum : alpha * sum + beta * result.get(i, side));
}

template <bool of_magnitudes, class Entry, class T>
void sum_both_ways(Gpu& gpu, std::optional<Triangle> triangle, T alpha, Block<const Entry> a,
                   BothWays<Block<const T>> x, T beta, BothWays<Block<T>> y) {
  const dim3 patches{blocks_for(a.rows(), patch_rows<Entry>), blocks_for(a.columns(), patch_columns)};
  const int sides = y.down.columns();
  const int across = static_cast<int>(patches.y) * sides;
  const int down = static_cast<int>(patches.x) * sides;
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
         triangle ? tile.lower() : tile, triangle.has_value(), sides, turned(x), turned(sums));
  launch(total_kernel<T>, {blocks_for(longest, threads), triangle ? 1U : 2U, static_cast<unsigned>(sides)},
         threads, gpu.stream(), Number<T>::from(alpha), turned(sums), triangle.has_value(),
         Number<T>::from(beta), turned(y));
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
