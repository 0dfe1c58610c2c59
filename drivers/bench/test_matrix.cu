#include "tegula/codelets/device_math.cuh"
#include "tegula/drivers/bench/test_matrix.hpp"

namespace tegula::detail {
namespace {

__global__ void fill_kernel(TestMatrix a, double* array) {
  const Index j = blockIdx.x;
  for (Index i = threadIdx.x; i < a.order(); i += blockDim.x) array[i + j * a.order()] = a(i, j);
}

}  // namespace

void TestMatrix::fill_on_gpu(double* array) const {
  constexpr unsigned threads = 256;
  launch(fill_kernel, static_cast<unsigned>(n_), threads, nullptr, *this, array);
  check(cudaDeviceSynchronize());
}

}  // namespace tegula::detail
