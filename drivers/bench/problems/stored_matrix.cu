#include <cuda_fp16.h>

#include "core/device/device_math.cuh"
#include "drivers/bench/problems/stored_matrix.hpp"
#include "drivers/bench/problems/test_matrix.hpp"

namespace tegula::detail {
namespace {

constexpr int threads = 256;
constexpr int blocks = 4096;
constexpr double two_pi = 6.283185307179586;

__device__ Index first_item() { return Index{blockIdx.x} * threads + threadIdx.x; }
constexpr Index item_step = Index{blocks} * threads;

/// In (0, 1].
__device__ double uniform(Index draw) { return static_cast<double>((hashed(draw) >> 11U) + 1) * 0x1p-53; }

__device__ double gaussian(Index draw) {
  return sqrt(-2 * log(uniform(2 * draw))) * cos(two_pi * uniform(2 * draw + 1));
}

__global__ void gaussian_kernel(double* array, Index count, Index first_draw) {
  for (Index k = first_item(); k < count; k += item_step) array[k] = gaussian(first_draw + k);
}

__global__ void halves_kernel(std::uint16_t* array, Index count) {
  for (Index k = first_item(); k < count; k += item_step)
    array[k] = __half_raw(__float2half_rn(static_cast<float>(gaussian(k)))).x;
}

__global__ void covariance_kernel(double* array, Index n, double length, double nugget) {
  for (Index k = first_item(); k < n * n; k += item_step) {
    const Index i = k % n;
    const Index j = k / n;
    const double distance = hypot(uniform(2 * i) - uniform(2 * j), uniform(2 * i + 1) - uniform(2 * j + 1));
    array[k] = exp(-distance / length) + (i == j ? nugget : 0);
  }
}

// Frequencies f and n − f have one eigenvalue. The first two are the extremes.
__global__ void first_column_kernel(double* column, Index n, double condition) {
  for (Index i = first_item(); i < n; i += item_step) {
    double sum = 0;
    for (Index f = 0; 2 * f <= n; ++f) {
      const double eigenvalue = pow(condition, f < 2 ? -static_cast<double>(f) : -uniform(f));
      sum += (2 * f % n == 0 ? 1 : 2) * eigenvalue *
             cos(two_pi * static_cast<double>(f * i % n) / static_cast<double>(n));
    }
    column[i] = sum / static_cast<double>(n);
  }
}

__global__ void circulant_kernel(double* array, Index n, const double* column) {
  for (Index k = first_item(); k < n * n; k += item_step) array[k] = column[(k % n - k / n + n) % n];
}

// A warp has a patch of 8 rows and 4 columns, so that both its reads and its writes fill memory's sectors.
__global__ void symmetrize_kernel(double* array, Index n, const double* diagonal) {
  constexpr int height = 8;
  const Index i = Index{blockIdx.x} * height + threadIdx.x % height;
  for (Index j = threadIdx.x / height; j <= i && i < n; j += threads / height)
    array[i + j * n] = i == j ? diagonal[i] : array[j + i * n];
}

__global__ void sum_kernel(const double* array, Index n, double* sums) {
  double sum = 0;
  for (Index i = threadIdx.x; i < n; i += threads) sum += fabs(array[i + blockIdx.x * n]);
  sum = join_over_block<threads>(sum, [](double one, double other) { return one + other; });
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

template <class... Parameters>
void run(void (*kernel)(Parameters...), Index grid, std::type_identity_t<Parameters>... arguments) {
  launch(kernel, static_cast<unsigned>(grid), threads, nullptr, arguments...);
  check(cudaDeviceSynchronize());
}

}  // namespace

void fill_gaussian(double* array, Index count, Index first_draw) {
  run(gaussian_kernel, blocks, array, count, first_draw);
}

void fill_halves(std::uint16_t* array, Index count) { run(halves_kernel, blocks, array, count); }

void fill_covariance(double* array, Index n, double length, double nugget) {
  run(covariance_kernel, blocks, array, n, length, nugget);
}

void fill_circulant(double* array, Index n, double condition) {
  const Owned<void*> column = allocate_on_gpu(n * sizeof(double));
  run(first_column_kernel, blocks, static_cast<double*>(column.get()), n, condition);
  run(circulant_kernel, blocks, array, n, static_cast<double*>(column.get()));
}

void symmetrize_from_upper(double* array, Index n, const double* diagonal) {
  run(symmetrize_kernel, n / 8 + 1, array, n, diagonal);
}

void sum_columns(const double* array, Index n, double* sums) { run(sum_kernel, n, array, n, sums); }

}  // namespace tegula::detail
