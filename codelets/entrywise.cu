#include "tegula/codelets/kernels.hpp"

#include "tegula/codelets/blas.hpp"
#include "tegula/core/device_math.cuh"
#include "tegula/core/gpu.hpp"

namespace tegula::detail {
namespace {

constexpr int diagonal_threads = 512;

template <class T>
__global__ void check_pivots_kernel(DeviceBlock<T> a, Pivots* pivots) {
  int first = a.rows();
  double sum = 0;
  for (int i = static_cast<int>(threadIdx.x); i < first; i += diagonal_threads) {
    const double pivot = a.get(i, i).re;
    if (!(pivot > 0 && pivot < HUGE_VAL)) first = i;
    sum += log(pivot);
  }
  first = join_over_block<diagonal_threads>(first, [](int x, int y) { return x < y ? x : y; });
  sum = join_over_block<diagonal_threads>(sum, [](double x, double y) { return x + y; });
  if (threadIdx.x != 0) return;
  pivots->first_bad = first < a.rows() ? first + 1 : 0;
  pivots->sum_of_logarithms = sum;
}

template <class T>
__device__ Number<T> unfolded(const DeviceBlock<T>& a, Unfolding unfolding, int i, int j) {
  if (unfolding.whole) return a.get(i, j);
  if (i == j && unfolding.mirrored) return {a.get(i, i).re, 0};
  if (unfolding.stored == Triangle::lower ? i >= j : i <= j) return a.get(i, j);
  return unfolding.mirrored ? a.get(j, i).conjugated() : Number<T>{};
}

template <class T>
__global__ void add_kernel(Number<T> alpha, DeviceBlock<T> a, Unfolding unfolding, Number<T> beta,
                           DeviceBlock<T> b) {
  const auto along = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto across = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  const int i = b.transposed() ? across : along;
  const int j = b.transposed() ? along : across;
  if (i >= b.rows() || j >= b.columns()) return;
  Number<T> sum = alpha.is_zero() ? alpha : unfolded(a, unfolding, i, j);
  if (alpha.re != 1 || alpha.im != 0) sum = alpha * sum;
  b.set(i, j, beta.is_zero() ? sum : sum + beta * b.get(i, j));
}

// A block takes a warp's worth of rows, and its warps run along whichever direction is contiguous.
template <class T>
__global__ void row_norms_kernel(Join join, DeviceBlock<T> a, double* norms) {
  __shared__ double parts[warp][warp + 1];  // NOLINT(modernize-avoid-c-arrays): std::array is not for devices
  const auto row = static_cast<int>(a.transposed() ? threadIdx.y : threadIdx.x);
  const auto part = static_cast<int>(a.transposed() ? threadIdx.x : threadIdx.y);
  const int i = static_cast<int>(blockIdx.x) * warp + row;
  double norm = 0;
#pragma unroll 8
  for (int j = part; j < a.columns(); j += warp) norm = joined(join, norm, a.get_or_zero(i, j).magnitude());
  parts[row][part] = norm;
  __syncthreads();
  if (part != 0 || i >= a.rows()) return;
  for (int other = 1; other < warp; ++other) norm = joined(join, norm, parts[row][other]);
  norms[i] = joined(join, norms[i], norm);
}

}  // namespace

template <class T>
void check_pivots(Gpu& gpu, Block<T> a, Pivots* pivots) {
  launch(check_pivots_kernel<T>, 1, diagonal_threads, gpu.stream(), DeviceBlock<T>(a), pivots);
}

template <class Device, class T>
void Entrywise<Device, T>::add(Device& device, T alpha, Input a, Unfolding unfolding, T beta, Block<T> b) {
  constexpr int across = 8;
  launch(add_kernel<T>, {blocks_for(b.stored_rows, warp), blocks_for(b.stored_columns, across)},
         {warp, across}, device.stream(), Number<T>::from(alpha), DeviceBlock<T>(a), unfolding,
         Number<T>::from(beta), DeviceBlock<T>(b));
}

template <class Device, class T>
void Entrywise<Device, T>::row_norms(Device& device, Join join, Input a, double* norms) {
  launch(row_norms_kernel<T>, blocks_for(a.rows(), warp), {warp, warp}, device.stream(), join,
         DeviceBlock<T>(a), norms);
}

template <class Device, class T>
void Entrywise<Device, T>::row_and_column_sums(Device& device, Input a, BothWays<Block<double>> sums) {
  if (a.orientation.transposed) std::swap(sums.down, sums.across);
  add_magnitudes_both_ways(device, a.seen(a.orientation), sums);
}

#define TEGULA_INSTANTIATE(T)        \
  template struct Entrywise<Gpu, T>; \
  template void check_pivots(Gpu&, Block<T>, Pivots*);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
