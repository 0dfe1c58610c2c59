#include "core/device/device_math.cuh"
#include "drivers/bench/problems/test_matrix.hpp"

namespace tegula::detail {
namespace {

constexpr int threads = 256;

__global__ void fill_kernel(TestMatrix a, double* array, Index ld) {
  const Index j = blockIdx.x;
  for (Index i = a.top(j) + threadIdx.x; i < a.end(j); i += blockDim.x) array[i + j * ld] = a(i, j);
}

__global__ void turned_kernel(TestMatrix a, DeviceBlock<std::complex<double>> array) {
  const auto j = static_cast<int>(blockIdx.x);
  for (auto i = static_cast<int>(threadIdx.x); i < array.rows(); i += threads)
    array.set(i, j, TestMatrix::phase(i - j).times(a(i, j)));
}

__global__ void scatter_kernel(const double* values, const Index* offsets, Index count, double* array) {
  const Index k = Index{blockIdx.x} * threads + threadIdx.x;
  if (k < count) array[offsets[k]] = values[k];
}

}  // namespace

void TestMatrix::fill_on_gpu(double* array, Index ld) const {
  launch(fill_kernel, static_cast<unsigned>(n_), threads, nullptr, *this, array, ld);
  check(cudaDeviceSynchronize());
}

void TestMatrix::fill_turned_on_gpu(std::complex<double>* array) const {
  launch(turned_kernel, static_cast<unsigned>(n_), threads, nullptr, *this,
         DeviceBlock<std::complex<double>>(block_of(array, n_, n_ * n_)));
  check(cudaDeviceSynchronize());
}

void scatter_on_gpu(const double* values, const Index* offsets, Index count, double* array) {
  launch(scatter_kernel, static_cast<unsigned>(count / threads + 1), threads, nullptr, values, offsets, count,
         array);
  check(cudaDeviceSynchronize());
}

}  // namespace tegula::detail
