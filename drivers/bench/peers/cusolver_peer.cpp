#include "drivers/bench/peers/cusolver_peer.hpp"

#include <algorithm>

namespace tegula::detail {

Vendor::Vendor()
    : stream_(own(cudaStreamCreateWithFlags, cudaStreamDestroy, cudaStreamNonBlocking)),
      gpu_(stream()),
      solver_(own(cusolverDnCreate, cusolverDnDestroy)),
      parameters_(own(cusolverDnCreateParams, cusolverDnDestroyParams)),
      info_(allocate_on_gpu(sizeof(int))) {
  check(cusolverDnSetStream(solver_.get(), stream()));
}

void* Vendor::host_scratch(std::size_t bytes) {
  if (bytes > host_scratch_.size()) {
    wait();
    host_scratch_.resize(bytes);
  }
  return host_scratch_.data();
}

void Vendor::potrf(void* lower, Index n, Index ld, cudaDataType type) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(solver_.get(), parameters_.get(), CUBLAS_FILL_MODE_LOWER, n, type, lower,
                                    ld, type, &device_bytes, &host_bytes));
  check(cusolverDnXpotrf(solver_.get(), parameters_.get(), CUBLAS_FILL_MODE_LOWER, n, type, lower, ld, type,
                         gpu_.scratch(device_bytes), device_bytes, host_scratch(host_bytes), host_bytes,
                         info()));
}

void Vendor::potrs(const void* lower, Index n, void* x, cudaDataType type) const {
  check(cusolverDnXpotrs(solver_.get(), parameters_.get(), CUBLAS_FILL_MODE_LOWER, n, 1, type, lower, n, type,
                         x, n, info()));
}

void Vendor::potri(double* lower, int n) {
  int entries = 0;
  check(cusolverDnDpotri_bufferSize(solver_.get(), CUBLAS_FILL_MODE_LOWER, n, lower, n, &entries));
  check(cusolverDnDpotri(solver_.get(), CUBLAS_FILL_MODE_LOWER, n, lower, n,
                         static_cast<double*>(gpu_.scratch(entries * sizeof(double))), entries, info()));
}

void Vendor::getrf(double* a, Index n, Index* pivots) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXgetrf_bufferSize(solver_.get(), parameters_.get(), n, n, CUDA_R_64F, a, n, CUDA_R_64F,
                                    &device_bytes, &host_bytes));
  check(cusolverDnXgetrf(solver_.get(), parameters_.get(), n, n, CUDA_R_64F, a, n, pivots, CUDA_R_64F,
                         gpu_.scratch(device_bytes), device_bytes, host_scratch(host_bytes), host_bytes,
                         info()));
}

void Vendor::getrs(const double* a, Index n, const Index* pivots, double* x) const {
  check(cusolverDnXgetrs(solver_.get(), parameters_.get(), CUBLAS_OP_N, n, 1, CUDA_R_64F, a, n, pivots,
                         CUDA_R_64F, x, n, info()));
}

void Vendor::geqrf(double* a, Index m, Index n, double* taus) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXgeqrf_bufferSize(solver_.get(), parameters_.get(), m, n, CUDA_R_64F, a, m, CUDA_R_64F,
                                    taus, CUDA_R_64F, &device_bytes, &host_bytes));
  check(cusolverDnXgeqrf(solver_.get(), parameters_.get(), m, n, CUDA_R_64F, a, m, CUDA_R_64F, taus,
                         CUDA_R_64F, gpu_.scratch(device_bytes), device_bytes, host_scratch(host_bytes),
                         host_bytes, info()));
}

void Vendor::solve_by_qr(const double* a, int m, int n, const double* taus, double* b) {
  int entries = 0;
  check(cusolverDnDormqr_bufferSize(solver_.get(), CUBLAS_SIDE_LEFT, CUBLAS_OP_T, m, 1, n, a, m, taus, b, m,
                                    &entries));
  check(cusolverDnDormqr(solver_.get(), CUBLAS_SIDE_LEFT, CUBLAS_OP_T, m, 1, n, a, m, taus, b, m,
                         static_cast<double*>(gpu_.scratch(entries * sizeof(double))), entries, info()));
  check(cublasDtrsv(blas(), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, a, m, b, 1));
}

int Vendor::dhgesv(double* a, int n, double* b, double* x) {
  auto* pivots = static_cast<int*>(gpu_.signals(n * sizeof(int)));
  std::size_t bytes = 0;
  check(cusolverDnDHgesv_bufferSize(solver_.get(), n, 1, a, n, pivots, b, n, x, n, nullptr, &bytes));
  int steps = 0;
  check(cusolverDnDHgesv(solver_.get(), n, 1, a, n, pivots, b, n, x, n, gpu_.scratch(bytes), bytes, &steps,
                         info()));
  return steps;
}

CusolverPeer::CusolverPeer(Index n)
    : n_(n),
      array_(allocate_on_gpu(n * n * sizeof(double))),
      vector_(allocate_on_gpu(2 * n * sizeof(double))) {}

int CusolverPeer::solve_by_dhgesv() {
  copy_vector(vector() + n_, vector());
  return vendor_.dhgesv(array(), static_cast<int>(n_), vector() + n_, vector());
}

void CusolverPeer::multiply() {
  constexpr double one = 1;
  constexpr double zero = 0;
  copy_vector(vector() + n_, vector());
  check(cublasDsymv_64(vendor_.blas(), CUBLAS_FILL_MODE_LOWER, n_, &one, array(), n_, vector() + n_, 1, &zero,
                       vector(), 1));
}

void CusolverPeer::copy_vector(double* to, const double* from) const {
  check(cudaMemcpyAsync(to, from, n_ * sizeof(double), cudaMemcpyDefault, vendor_.stream()));
}

// Narrow panels move little more than the triangle, and are still large enough to fill the bus.
void CusolverPeer::copy_triangle(double* to, const double* from) const {
  constexpr Index width = 256;
  const std::size_t pitch = n_ * sizeof(double);
  for (Index j = 0; j < n_; j += width) {
    check(cudaMemcpy2DAsync(to + j + j * n_, pitch, from + j + j * n_, pitch, (n_ - j) * sizeof(double),
                            std::min(width, n_ - j), cudaMemcpyDefault, vendor_.stream()));
  }
}

}  // namespace tegula::detail
