#include "tegula/drivers/bench/cusolver_peer.hpp"

#include <algorithm>

namespace tegula::detail {

void cusolver_potrf(Gpu& gpu, double* lower, Index n, Index ld) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(gpu.solver(), gpu.solver_parameters(), CUBLAS_FILL_MODE_LOWER, n,
                                    CUDA_R_64F, lower, ld, CUDA_R_64F, &device_bytes, &host_bytes));
  check(cusolverDnXpotrf(gpu.solver(), gpu.solver_parameters(), CUBLAS_FILL_MODE_LOWER, n, CUDA_R_64F, lower,
                         ld, CUDA_R_64F, gpu.device_scratch(device_bytes), device_bytes,
                         gpu.host_scratch(host_bytes), host_bytes, gpu.info()));
}

CusolverPeer::CusolverPeer(Index n)
    : n_(n),
      stream_(own(cudaStreamCreateWithFlags, cudaStreamDestroy, cudaStreamNonBlocking)),
      gpu_(stream_.get()),
      array_(allocate_on_gpu(n * n * sizeof(double))),
      vector_(allocate_on_gpu(2 * n * sizeof(double))) {}

void CusolverPeer::invert() {
  const auto n = static_cast<int>(n_);
  int entries = 0;
  check(cusolverDnDpotri_bufferSize(gpu_.solver(), CUBLAS_FILL_MODE_LOWER, n, array(), n, &entries));
  check(cusolverDnDpotri(gpu_.solver(), CUBLAS_FILL_MODE_LOWER, n, array(), n,
                         static_cast<double*>(gpu_.device_scratch(entries * sizeof(double))), entries,
                         gpu_.info()));
}

void CusolverPeer::multiply(std::span<double> x) const {
  constexpr double one = 1;
  constexpr double zero = 0;
  auto* given = static_cast<double*>(vector_.get());
  check(cudaMemcpyAsync(given, x.data(), x.size_bytes(), cudaMemcpyDefault, stream_.get()));
  check(cublasDsymv_64(gpu_.blas(), CUBLAS_FILL_MODE_LOWER, n_, &one, array(), n_, given, 1, &zero,
                       given + n_, 1));
  check(cudaMemcpyAsync(x.data(), given + n_, x.size_bytes(), cudaMemcpyDefault, stream_.get()));
}

void CusolverPeer::solve(std::span<double> x) const {
  check(cudaMemcpyAsync(vector_.get(), x.data(), x.size_bytes(), cudaMemcpyDefault, stream_.get()));
  check(cusolverDnXpotrs(gpu_.solver(), gpu_.solver_parameters(), CUBLAS_FILL_MODE_LOWER, n_, 1, CUDA_R_64F,
                         array(), n_, CUDA_R_64F, vector_.get(), n_, gpu_.info()));
  check(cudaMemcpyAsync(x.data(), vector_.get(), x.size_bytes(), cudaMemcpyDefault, stream_.get()));
}

// Narrow panels move little more than the triangle, and are still large enough to fill the bus.
void CusolverPeer::copy_triangle(double* to, const double* from) const {
  constexpr Index width = 256;
  const std::size_t pitch = n_ * sizeof(double);
  for (Index j = 0; j < n_; j += width) {
    check(cudaMemcpy2DAsync(to + j + j * n_, pitch, from + j + j * n_, pitch, (n_ - j) * sizeof(double),
                            std::min(width, n_ - j), cudaMemcpyDefault, stream_.get()));
  }
}

}  // namespace tegula::detail
