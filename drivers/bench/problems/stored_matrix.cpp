#include "drivers/bench/problems/stored_matrix.hpp"

#include "core/base/stopwatch.hpp"
#include "drivers/bench/case.hpp"
#include "drivers/bench/problems/test_matrix.hpp"

namespace tegula::detail {

StoredMatrix StoredMatrix::gram(Index n) {
  constexpr Index columns_at_once = 4096;
  StoredMatrix a(n);
  const Owned<void*> memory = allocate_on_gpu(n * columns_at_once * sizeof(double));
  auto* g = static_cast<double*>(memory.get());
  const std::vector<double> nuggets(n, 0.04);
  check(cudaMemset(a.peer_.array(), 0, n * n * sizeof(double)));
  check(cudaMemcpy2D(a.peer_.array(), (n + 1) * sizeof(double), nuggets.data(), sizeof(double),
                     sizeof(double), n, cudaMemcpyDefault));
  const double share = 1 / static_cast<double>(n);
  const double one = 1;
  for (Index j = 0; j < n; j += columns_at_once) {
    const Index count = std::min(columns_at_once, n - j);
    fill_gaussian(g, n * count, n * j);
    check(cublasDsyrk_64(a.peer_.vendor().blas(), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, n, count, &share, g, n,
                         &one, a.peer_.array(), n));
    a.peer_.wait();
  }
  a.keep_upper();
  return a;
}

StoredMatrix StoredMatrix::covariance(Index n) {
  constexpr double length = 0.1;
  constexpr double nugget = 0.01;
  StoredMatrix a(n);
  fill_covariance(a.peer_.array(), n, length, nugget);
  a.keep_upper();
  return a;
}

StoredMatrix StoredMatrix::with_condition(Index n, double condition) {
  StoredMatrix a(n);
  fill_circulant(a.peer_.array(), n, condition);
  a.keep_upper();
  return a;
}

void StoredMatrix::keep_upper() {
  const Index n = peer_.order();
  check(cudaMemcpy2D(diagonal_.get(), sizeof(double), peer_.array(), (n + 1) * sizeof(double), sizeof(double),
                     n, cudaMemcpyDefault));
  reset();
  sum_columns(peer_.array(), n, peer_.vector());
  std::vector<double> sums(n);
  peer_.copy_vector_out(sums);
  peer_.wait();
  norm_ = largest(sums);
}

void StoredMatrix::reset() {
  symmetrize_from_upper(peer_.array(), peer_.order(), static_cast<const double*>(diagonal_.get()));
  peer_.copy_vector_in(TestMatrix(peer_.order()).right_hand_side());
  peer_.wait();
}

double StoredMatrix::backward_error() {
  const std::vector<double> b = TestMatrix(peer_.order()).right_hand_side();
  std::vector<double> x(b.size());
  std::vector<double> r(b.size());
  symmetrize_from_upper(peer_.array(), peer_.order(), static_cast<const double*>(diagonal_.get()));
  peer_.copy_vector_out(x);
  peer_.multiply();
  peer_.copy_vector_out(r);
  peer_.wait();
  std::ranges::transform(b, r, r.begin(), std::minus{});
  return largest(r) / (norm_ * largest(x) + largest(b));
}

GemmRates measure_gemm_rates() {
  constexpr int n = 8192;
  constexpr Index entries = Index{n} * n;
  const Vendor vendor;
  const Owned<void*> a = allocate_on_gpu(entries * sizeof(double));
  const Owned<void*> c = allocate_on_gpu(entries * sizeof(double));
  const auto rate = [&](int repeats, auto one, cudaDataType factors, cudaDataType result,
                        cublasComputeType_t sums) {
    const decltype(one) zero = 0;
    const auto run = [&](int count) {
      const Stopwatch watch;
      for (int k = 0; k < count; ++k) {
        check(cublasGemmEx(vendor.blas(), CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one, a.get(), factors, n,
                           a.get(), factors, n, &zero, c.get(), result, n, sums, CUBLAS_GEMM_DEFAULT));
      }
      vendor.wait();
      return 2.0 * count * entries * n / watch.seconds();
    };
    run(1);
    return run(repeats);
  };
  GemmRates rates;
  fill_gaussian(static_cast<double*>(a.get()), entries, 0);
  rates.fp64 = rate(15, 1.0, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F);
  fill_halves(static_cast<std::uint16_t*>(a.get()), entries);
  rates.fp16 = rate(150, 1.0F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  return rates;
}

}  // namespace tegula::detail
