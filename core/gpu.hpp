#pragma once

#include <cstddef>
#include <vector>

#include "tegula/core/cuda_status.hpp"

namespace tegula::detail {

/// What a CUDA body runs with: one worker's stream, and the libraries' handles on it.
class Gpu {
 public:
  explicit Gpu(cudaStream_t stream);

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] cublasHandle_t blas() const { return blas_.get(); }
  [[nodiscard]] cusolverDnHandle_t solver() const { return solver_.get(); }
  [[nodiscard]] cusolverDnParams_t solver_parameters() const { return solver_parameters_.get(); }

  /// Device memory for LAPACK's `info`.
  [[nodiscard]] int* info() const { return static_cast<int*>(info_.get()); }
  /// Workspaces for the task that asks. Tasks follow each other on the stream, so they share these.
  void* device_scratch(std::size_t bytes);
  void* host_scratch(std::size_t bytes);

 private:
  cudaStream_t stream_;
  Owned<cublasHandle_t> blas_;
  Owned<cusolverDnHandle_t> solver_;
  Owned<cusolverDnParams_t> solver_parameters_;
  Owned<void*> info_;
  Owned<void*> device_scratch_;
  std::size_t device_scratch_bytes_ = 0;
  std::vector<std::byte> host_scratch_;
};

}  // namespace tegula::detail
