#pragma once

#include <span>
#include <vector>

#include "core/device/gpu.hpp"

namespace tegula::detail {

/// A stream of its own with the vendor's handles, whose workspaces stay from call to call. Calls are
/// asynchronous.
class Vendor {
 public:
  Vendor();

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  [[nodiscard]] cublasHandle_t blas() const { return gpu_.blas(); }
  void wait() const { check(cudaStreamSynchronize(stream())); }

  void potrf(void* lower, Index n, Index ld, cudaDataType type = CUDA_R_64F);
  void potrs(const void* lower, Index n, void* x, cudaDataType type = CUDA_R_64F) const;
  void potri(double* lower, int n);
  /// `pivots` is on the GPU.
  void getrf(double* a, Index n, Index* pivots);
  void getrs(const double* a, Index n, const Index* pivots, double* x) const;
  void geqrf(double* a, Index m, Index n, double* taus);
  /// By ormqr and a triangular solve. x takes b's first rows.
  void solve_by_qr(const double* a, int m, int n, const double* taus, double* b);
  /// LU in FP16, refined. It may overwrite a. Gives its steps, or a negative number if it fell back.
  int dhgesv(double* a, int n, double* b, double* x);

 private:
  void* host_scratch(std::size_t bytes);
  [[nodiscard]] int* info() const { return static_cast<int*>(info_.get()); }

  Owned<cudaStream_t> stream_;
  Gpu gpu_;
  Owned<cusolverDnHandle_t> solver_;
  Owned<cusolverDnParams_t> parameters_;
  Owned<void*> info_;
  std::vector<std::byte> host_scratch_;
};

/// cuSOLVER on an n × n device array and a device vector.
class CusolverPeer {
 public:
  explicit CusolverPeer(Index n);

  [[nodiscard]] Index order() const { return n_; }
  [[nodiscard]] double* array() const { return static_cast<double*>(array_.get()); }
  [[nodiscard]] double* vector() const { return static_cast<double*>(vector_.get()); }
  Vendor& vendor() { return vendor_; }
  void wait() const { vendor_.wait(); }

  void copy_triangle_in(const double* host) const { copy_triangle(array(), host); }
  void copy_triangle_out(double* host) const { copy_triangle(host, array()); }
  void copy_vector_in(std::span<const double> host) const { copy_vector(vector(), host.data()); }
  void copy_vector_out(std::span<double> host) const { copy_vector(host.data(), vector()); }

  void factor() { vendor_.potrf(array(), n_, n_); }
  void invert() { vendor_.potri(array(), static_cast<int>(n_)); }
  // These overwrite the vector.
  void solve() { vendor_.potrs(array(), n_, vector()); }
  int solve_by_dhgesv();
  /// With the symmetric matrix whose lower triangle the array has.
  void multiply();

 private:
  void copy_triangle(double* to, const double* from) const;
  void copy_vector(double* to, const double* from) const;

  Index n_;
  Vendor vendor_;
  Owned<void*> array_;
  /// With room for a second.
  Owned<void*> vector_;
};

}  // namespace tegula::detail
