#pragma once

#include <cstddef>

#include "core/device/cuda_status.hpp"
#include "core/device/scratch.hpp"

namespace tegula::detail {

/// Device memory that grows on demand, and then forgets its contents.
class Workspace {
 public:
  void* at_least(std::size_t bytes);

 private:
  Owned<void*> memory_;
  std::size_t bytes_ = 0;
};

/// Whether the current GPU can allocate in a stream's order. Virtual ones often cannot.
bool has_memory_pool();

/// As `temporary_of`, for any stream.
std::shared_ptr<void> temporary_on(cudaStream_t stream, std::size_t bytes);

/// What a CUDA body runs with: one worker's stream, and cuBLAS's handle on it.
class Gpu {
 public:
  explicit Gpu(cudaStream_t stream);

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] cublasHandle_t blas() const { return blas_.get(); }
  void set_precedence(bool first);

  /// Workspaces for the task that asks. Tasks follow each other on the stream, so they share these.
  void* scratch(std::size_t bytes) { return scratch_.at_least(bytes); }
  /// That one while it is small enough to keep, and else a temporary.
  std::shared_ptr<void> room(std::size_t bytes);
  /// A second one, through which a CUDA kernel's blocks tell each other how far they are.
  void* signals(std::size_t bytes) { return signals_.at_least(bytes); }

 private:
  cudaStream_t stream_;
  Owned<cublasHandle_t> blas_;
  bool first_ = false;
  Workspace scratch_;
  Workspace signals_;
};

}  // namespace tegula::detail
