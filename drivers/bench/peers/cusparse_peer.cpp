#include <cusparse.h>

#include "drivers/bench/peers/cg_scalars.hpp"
#include "drivers/bench/peers/cusolver_peer.hpp"
#include "drivers/bench/peers/sparse_peers.hpp"
#include "drivers/bench/problems/device_vector.hpp"
#include "tiles/ell/ell_block.hpp"

namespace tegula::detail {
namespace {

void check_sparse(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_ALLOC_FAILED) throw OutOfResources("cuSPARSE: out of memory");
  if (status != CUSPARSE_STATUS_SUCCESS)
    throw TaskFailed(std::string("cuSPARSE: ") + cusparseGetErrorString(status));
}

/// y = A x on the vendor's stream. `a` has cuSPARSE's arrays for the algorithm's format.
class SparseProduct {
 public:
  SparseProduct(const Vendor& vendor, const CsrMatrix& a, Index n, Index entries, cusparseSpMVAlg_t algorithm,
                double* x, double* y)
      : starts_(a.starts), columns_(a.columns), values_(a.values), algorithm_(algorithm) {
    cusparseHandle_t handle = nullptr;
    check_sparse(cusparseCreate(&handle));
    handle_ = {handle, cusparseDestroy};
    check_sparse(cusparseSetStream(handle, vendor.stream()));
    describe(n, entries, std::ssize(a.values));
    for (const auto& [vector, data] : {std::pair{&x_, x}, {&y_, y}}) {
      cusparseDnVecDescr_t description = nullptr;
      check_sparse(cusparseCreateDnVec(&description, n, data, CUDA_R_64F));
      *vector = {description, cusparseDestroyDnVec};
    }
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    buffer_ = allocate_on_gpu(bytes + 1);
#if CUSPARSE_VERSION >= 12300
    if (is_csr()) call(cusparseSpMV_preprocess, buffer_.get());
#endif
  }

  void operator()() const { call(cusparseSpMV, buffer_.get()); }

 private:
  [[nodiscard]] bool is_csr() const {
    return algorithm_ == CUSPARSE_SPMV_CSR_ALG1 || algorithm_ == CUSPARSE_SPMV_CSR_ALG2;
  }

  void describe(Index n, Index entries, [[maybe_unused]] Index padded) {
    cusparseSpMatDescr_t matrix = nullptr;
    if (is_csr())
      check_sparse(cusparseCreateCsr(&matrix, n, n, entries, starts_.data(), columns_.data(), values_.data(),
                                     CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                     CUDA_R_64F));
#if CUSPARSE_VERSION >= 12100
    if (!is_csr())
      check_sparse(cusparseCreateSlicedEll(&matrix, n, n, entries, padded, slice_rows, starts_.data(),
                                           columns_.data(), values_.data(), CUSPARSE_INDEX_32I,
                                           CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
#endif
    matrix_ = {matrix, cusparseDestroySpMat};
  }

  void call(const auto& routine, auto* last) const {
    const double one = 1;
    const double zero = 0;
    check_sparse(routine(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), x_.get(),
                         &zero, y_.get(), CUDA_R_64F, algorithm_, last));
  }

  DeviceVector<int> starts_;
  DeviceVector<int> columns_;
  DeviceVector<double> values_;
  cusparseSpMVAlg_t algorithm_;
  Owned<cusparseHandle_t> handle_;
  Owned<cusparseSpMatDescr_t> matrix_;
  Owned<cusparseDnVecDescr_t> x_;
  Owned<cusparseDnVecDescr_t> y_;
  Owned<void*> buffer_;
};

// The arrays of cuSPARSE's sliced ELL, in which `starts` is of slices; none if they outgrow its indices.
std::optional<CsrMatrix> in_slices(const CsrMatrix& a) {
  CsrMatrix sliced;
  for (Index top = 0; top < a.order(); top += slice_rows) {
    Index width = 0;
    for (Index i = top; i < std::min(a.order(), top + slice_rows); ++i)
      width = std::max<Index>(width, a.starts[i + 1] - a.starts[i]);
    const Index end = sliced.starts.back() + width * slice_rows;
    if (end > std::numeric_limits<int>::max()) return std::nullopt;
    sliced.starts.push_back(static_cast<int>(end));
  }
  require_host_memory(static_cast<double>(sliced.starts.back()) * (sizeof(double) + sizeof(int)));
  sliced.columns.resize(sliced.starts.back(), -1);
  sliced.values.resize(sliced.starts.back());
  for (Index i = 0; i < a.order(); ++i) {
    for (int k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      const Index place =
          sliced.starts[i / slice_rows] + Index{k - a.starts[i]} * slice_rows + i % slice_rows;
      sliced.columns[place] = a.columns[k];
      sliced.values[place] = a.values[k];
    }
  }
  return sliced;
}

PeerRun by_faster_algorithm(const std::function<PeerRun(cusparseSpMVAlg_t)>& run) {
  PeerRun first = run(CUSPARSE_SPMV_CSR_ALG1);
  PeerRun second = run(CUSPARSE_SPMV_CSR_ALG2);
  first.name += ", ALG1";
  second.name += ", ALG2";
  return first.seconds <= second.seconds ? first : second;
}

}  // namespace

std::vector<PeerRun> products_by_cusparse(const Trial& trial, const CsrMatrix& a,
                                          const std::vector<double>& x, int count) {
  const Vendor vendor;
  const auto run = [&](const char* name, const CsrMatrix& arrays, cusparseSpMVAlg_t algorithm) {
    const DeviceVector<double> from(x);
    const DeviceVector<double> to(std::vector<double>(x.size()));
    const SparseProduct multiply(vendor, arrays, a.order(), std::ssize(a.values), algorithm, from.data(),
                                 to.data());
    const double seconds = median_seconds(
        trial, [] {},
        [&] {
          for (int k = 0; k < count; ++k) multiply();
          vendor.wait();
        });
    return PeerRun{name, seconds / count, to.downloaded()};
  };
  std::vector runs{
      by_faster_algorithm([&](cusparseSpMVAlg_t algorithm) { return run("cuSPARSE CSR", a, algorithm); })};
  if (const std::optional<CsrMatrix> sliced = CUSPARSE_VERSION >= 12100 ? in_slices(a) : std::nullopt)
    runs.push_back(run("cuSPARSE sliced ELL", *sliced, CUSPARSE_SPMV_ALG_DEFAULT));
  return runs;
}

PeerRun cg_by_cusparse(const Trial& trial, const CsrMatrix& a, const std::vector<double>& b, int steps) {
  const Vendor vendor;
  cublasHandle_t blas = vendor.blas();
  check(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
  const auto n = static_cast<int>(a.order());
  const DeviceVector<double> given(b);
  const DeviceVector<double> x(b);
  const DeviceVector<double> r(b);
  const DeviceVector<double> p(b);
  const DeviceVector<double> q(b);
  const DeviceVector<double> scalars(std::vector<double>(6, 1));
  const double* one = scalars.data();
  double* quotients = scalars.data() + 1;
  double* pq = scalars.data() + 3;
  double* rr = scalars.data() + 4;
  double* last_rr = scalars.data() + 5;

  return by_faster_algorithm([&](cusparseSpMVAlg_t algorithm) {
    const SparseProduct multiply(vendor, a, n, std::ssize(a.values), algorithm, p.data(), q.data());
    const auto reset = [&] {
      check(cudaMemsetAsync(x.data(), 0, x.bytes(), vendor.stream()));
      check(cublasDcopy(blas, n, given.data(), 1, r.data(), 1));
      check(cublasDcopy(blas, n, given.data(), 1, p.data(), 1));
      check(cublasDdot(blas, n, r.data(), 1, r.data(), 1, rr));
      vendor.wait();
    };
    const double seconds = median_seconds(trial, reset, [&] {
      for (int step = 0; step < steps; ++step) {
        multiply();
        check(cublasDdot(blas, n, p.data(), 1, q.data(), 1, pq));
        queue_quotients(vendor.stream(), rr, pq, quotients);
        check(cublasDaxpy(blas, n, quotients, p.data(), 1, x.data(), 1));
        check(cublasDaxpy(blas, n, quotients + 1, q.data(), 1, r.data(), 1));
        std::swap(rr, last_rr);
        check(cublasDdot(blas, n, r.data(), 1, r.data(), 1, rr));
        queue_quotients(vendor.stream(), rr, last_rr, quotients);
        // p = r + β p in one pass, where scal and axpy would take two.
        check(cublasDgeam(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, 1, one, r.data(), n, quotients, p.data(), n,
                          p.data(), n));
      }
      vendor.wait();
    });
    return PeerRun{"cuSPARSE, cuBLAS", seconds / steps, x.downloaded()};
  });
}

double measure_copy_rate(const Trial& trial) {
  constexpr std::size_t bytes = std::size_t{1} << 29U;
  constexpr int copies = 20;
  const Owned<void*> from = allocate_on_gpu(bytes);
  const Owned<void*> to = allocate_on_gpu(bytes);
  check(cudaMemset(from.get(), 1, bytes));
  return 2.0 * bytes * copies /
         median_seconds(
             trial, [] {},
             [&] {
               for (int k = 0; k < copies; ++k)
                 check(cudaMemcpyAsync(to.get(), from.get(), bytes, cudaMemcpyDefault));
               check(cudaDeviceSynchronize());
             });
}

}  // namespace tegula::detail
