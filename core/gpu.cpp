#include "tegula/core/gpu.hpp"

#include <starpu.h>

#include "tegula/core/cuda.hpp"

namespace tegula::detail {

Gpu::Gpu(cudaStream_t stream)
    : stream_(stream),
      blas_(own(cublasCreate, cublasDestroy)),
      solver_(own(cusolverDnCreate, cusolverDnDestroy)),
      solver_parameters_(own(cusolverDnCreateParams, cusolverDnDestroyParams)),
      info_(allocate_on_gpu(sizeof(int))) {
  check(cublasSetStream(blas(), stream));
  check(cusolverDnSetStream(solver(), stream));
}

void* Gpu::device_scratch(std::size_t bytes) {
  if (bytes > device_scratch_bytes_) {
    // cudaFree waits for the device, so tasks that use the old one end first.
    device_scratch_ = allocate_on_gpu(bytes);
    device_scratch_bytes_ = bytes;
  }
  return device_scratch_.get();
}

void* Gpu::host_scratch(std::size_t bytes) {
  if (bytes > host_scratch_.size()) {
    check(cudaStreamSynchronize(stream_));
    host_scratch_.resize(bytes);
  }
  return host_scratch_.data();
}

std::shared_ptr<Gpu> make_gpu() { return std::make_shared<Gpu>(starpu_cuda_get_local_stream()); }

}  // namespace tegula::detail
