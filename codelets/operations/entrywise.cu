#include "codelets/blas/cuda_kernels.hpp"

#include "codelets/blas/blas.hpp"
#include "core/device/device_math.cuh"
#include "core/device/gpu.hpp"

namespace tegula::detail {
namespace {

constexpr int diagonal_threads = 512;

template <class T>
__global__ void check_pivots_kernel(DeviceBlock<T> a, bool positive, const double* swaps, Pivots* pivots) {
  constexpr double pi = 3.141592653589793;
  const auto add = [](double x, double y) { return x + y; };
  int first = a.rows();
  double sum = 0;
  double half_turns = 0;
  for (int i = static_cast<int>(threadIdx.x); i < least(a.rows(), a.columns()); i += diagonal_threads) {
    const Number<T> pivot = a.get(i, i);
    const double size = positive ? pivot.re : pivot.magnitude();
    if (!(size > 0 && size < HUGE_VAL)) first = least(first, i);
    sum += log(size);
    if (!positive) half_turns += atan2(double{pivot.im}, double{pivot.re}) / pi;
    if (swaps != nullptr && swaps[i] != i) ++half_turns;
  }
  first = join_over_block<diagonal_threads>(first, [](int x, int y) { return least(x, y); });
  sum = join_over_block<diagonal_threads>(sum, add);
  if (!positive) half_turns = join_over_block<diagonal_threads>(half_turns, add);
  if (threadIdx.x != 0) return;
  pivots->first_bad = first < a.rows() ? first + 1 : 0;
  pivots->sum_of_logarithms = sum;
  pivots->half_turns = half_turns;
}

template <class T>
__device__ Number<T> unfolded(const DeviceBlock<T>& a, Unfolding unfolding, int i, int j) {
  if (unfolding.whole) return a.get(i, j);
  if (i == j && unfolding.hermitian) return {a.get(i, i).re, 0};
  if (unfolding.stored == Triangle::lower ? i >= j : i <= j) return a.get(i, j);
  return unfolding.hermitian ? a.get(j, i).conjugated() : Number<T>{};
}

/// The entry of b, as it is seen, that a thread of `launch_on_entries` has.
struct OwnEntry {
  template <class T>
  explicit __device__ OwnEntry(const DeviceBlock<T>& b) {
    const auto along = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const auto across = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    i = b.transposed() ? across : along;
    j = b.transposed() ? along : across;
  }

  int i;
  int j;
};

template <class T, class Kernel, class... Arguments>
void launch_on_entries(Kernel kernel, Gpu& gpu, Block<T> b, Arguments... arguments) {
  constexpr int across = 8;
  launch(kernel, {blocks_for(b.stored_rows, warp), blocks_for(b.stored_columns, across)}, {warp, across},
         gpu.stream(), DeviceBlock<T>(b), arguments...);
}

template <class T>
__global__ void divide_kernel(DeviceBlock<T> b, DeviceBlock<T> d) {
  const auto [i, j] = OwnEntry(b);
  if (b.has(i, j)) b.set(i, j, b.get(i, j) / d.get(i, i));
}

template <class T>
__global__ void add_kernel(DeviceBlock<T> b, Number<T> alpha, DeviceBlock<T> a, Unfolding unfolding,
                           Number<T> beta) {
  const auto [i, j] = OwnEntry(b);
  if (!b.has(i, j)) return;
  Number<T> sum = alpha.is_zero() ? alpha : unfolded(a, unfolding, i, j);
  if (alpha.re != 1 || alpha.im != 0) sum = alpha * sum;
  b.set(i, j, beta.is_zero() ? sum : sum + beta * b.get(i, j));
}

// A block takes a warp's worth of rows, and its warps run along whichever direction is contiguous.
template <class T>
__global__ void __launch_bounds__(warp* warp)
    row_norms_kernel(Join join, DeviceBlock<T> a, BothWays<DeviceBlock<T>> weights, double* norms) {
  __shared__ double parts[warp][warp + 1];  // NOLINT(modernize-avoid-c-arrays): std::array is not for devices
  constexpr int at_once = 64 / sizeof(T) / parts_in<T>;
  const auto row = static_cast<int>(a.transposed() ? threadIdx.y : threadIdx.x);
  const auto part = static_cast<int>(a.transposed() ? threadIdx.x : threadIdx.y);
  const int i = static_cast<int>(blockIdx.x) * warp + row;
  const bool has_weights = weights.down.rows() > 0;
  const Real<T> of_row = has_weights ? weights.down.get_or_zero(i, 0).re : 1;
  double norm = 0;
  for (int first = part; first < a.columns(); first += at_once * warp) {
    Number<T> entries[at_once];  // NOLINT(modernize-avoid-c-arrays)
#pragma unroll
    for (int k = 0; k < at_once; ++k) {
      const int j = first + k * warp;
      entries[k] =
          a.get_or_zero(i, j).times(of_row).times(has_weights ? weights.across.get_or_zero(j, 0).re : 1);
    }
#pragma unroll
    for (const Number<T> entry : entries) norm = joined(join, norm, entry.magnitude());
  }
  parts[row][part] = norm;
  __syncthreads();
  if (part != 0 || i >= a.rows()) return;
  for (int other = 1; other < warp; ++other) norm = joined(join, norm, parts[row][other]);
  norms[i] = joined(join, norms[i], norm);
}

}  // namespace

template <class T>
void check_positive_pivots(Gpu& gpu, Block<const T> a, Pivots* pivots) {
  launch(check_pivots_kernel<T>, 1, diagonal_threads, gpu.stream(), DeviceBlock<T>(a), true, nullptr, pivots);
}

template <class Device, class T>
void Entrywise<Device, T>::check_pivots(Device& device, Input a, const double* swaps, Pivots* pivots) {
  launch(check_pivots_kernel<T>, 1, diagonal_threads, device.stream(), DeviceBlock<T>(a), false, swaps,
         pivots);
}

template <class Device, class T>
void Entrywise<Device, T>::divide(Device& device, Input d, Block<T> b) {
  launch_on_entries(divide_kernel<T>, device, b, DeviceBlock<T>(d));
}

template <class Device, class T>
void Entrywise<Device, T>::add(Device& device, T alpha, Input a, Unfolding unfolding, T beta, Block<T> b) {
  launch_on_entries(add_kernel<T>, device, b, Number<T>::from(alpha), DeviceBlock<T>(a), unfolding,
                    Number<T>::from(beta));
}

template <class Device, class T>
void Entrywise<Device, T>::row_norms(Device& device, Join join, Input a, BothWays<Input> weights,
                                     double* norms) {
  launch(row_norms_kernel<T>, blocks_for(a.rows(), warp), {warp, warp}, device.stream(), join,
         DeviceBlock<T>(a), {DeviceBlock<T>(weights.down), DeviceBlock<T>(weights.across)}, norms);
}

template <class Device, class T>
void Entrywise<Device, T>::row_and_column_sums(Device& device, Input a, BothWays<Block<double>> sums) {
  if (a.orientation.transposed) std::swap(sums.down, sums.across);
  add_magnitudes_both_ways(device, a.seen(a.orientation), sums);
}

#define TEGULA_INSTANTIATE(T)        \
  template struct Entrywise<Gpu, T>; \
  template void check_positive_pivots(Gpu&, Block<const T>, Pivots*);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
