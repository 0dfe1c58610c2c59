#pragma once

#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <memory>
#include <string>

#include "core/device/cublas.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  const std::string message = std::string("CUDA: ") + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation || status == cudaErrorDevicesUnavailable)
    throw OutOfResources(message);
  throw TaskFailed(message);
}

inline void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfResources("cuBLAS: out of memory");
  if (status != CUBLAS_STATUS_SUCCESS)
    throw TaskFailed(std::string("cuBLAS: ") + TEGULA_CUBLAS(GetStatusString)(status));
}

inline void check(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) throw OutOfResources("cuSOLVER: out of memory");
  if (status != CUSOLVER_STATUS_SUCCESS) throw TaskFailed("cuSOLVER: status " + std::to_string(status));
}

/// Owns what a CUDA library created.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Calls `create(&handle, arguments...)`, and `destroy(handle)` at the end.
template <class Handle, class Status, class... Parameters>
Owned<Handle> own(Status (*create)(Handle*, Parameters...), Status (*destroy)(Handle),
                  std::type_identity_t<Parameters>... arguments) {
  Handle handle{};
  check(create(&handle, arguments...));
  return {handle, destroy};
}

inline Owned<void*> allocate_on_gpu(std::size_t bytes) {
  return own<void*, cudaError_t, std::size_t>(cudaMalloc, cudaFree, bytes);
}

/// Makes a device current, and then the earlier one again.
class CurrentDevice {
 public:
  explicit CurrentDevice(int gpu);
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice() {
    if (goes_back_) cudaSetDevice(earlier_);
  }

 private:
  int earlier_;
  bool goes_back_ = false;
};

}  // namespace tegula::detail
