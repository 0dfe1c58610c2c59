#include "core/device/gpu.hpp"

#include <starpu.h>

#include "core/base/anywhere.hpp"
#include "core/device/cuda.hpp"

namespace tegula::detail {

void* Workspace::at_least(std::size_t bytes) {
  // Growing stalls the whole device, so it should be rare.
  constexpr std::size_t granule = 1U << 20U;
  if (bytes > bytes_) {
    const std::size_t rounded = divided_up(bytes, granule) * granule;
    // cudaFree waits for the device, so tasks that use the old one end first.
    memory_ = allocate_on_gpu(rounded);
    bytes_ = rounded;
  }
  return memory_.get();
}

Gpu::Gpu(cudaStream_t stream) : stream_(stream), blas_(own(TEGULA_CUBLAS(Create), TEGULA_CUBLAS(Destroy))) {
  check(TEGULA_CUBLAS(SetStream)(blas(), stream));
}

void Gpu::set_precedence(bool first) {
  if (std::exchange(first_, first) == first) return;
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  cudaStreamAttrValue attribute{};
  attribute.priority = first ? highest : lowest;
  check(cudaStreamSetAttribute(stream_, cudaStreamAttributePriority, &attribute));
}

std::shared_ptr<void> Gpu::room(std::size_t bytes) {
  constexpr std::size_t most_to_keep = 1U << 26U;
  if (bytes > most_to_keep) return temporary_on(stream_, bytes);
  return {std::shared_ptr<void>(), scratch(bytes)};
}

void* scratch_of(Gpu& gpu, std::size_t bytes) { return gpu.scratch(bytes); }

bool has_memory_pool() {
  int gpu = 0;
  int has_pool = 0;
  check(cudaGetDevice(&gpu));
  check(cudaDeviceGetAttribute(&has_pool, cudaDevAttrMemoryPoolsSupported, gpu));
  return has_pool != 0;
}

std::shared_ptr<void> temporary_on(cudaStream_t stream, std::size_t bytes) {
  // cudaFree waits for the work that is queued.
  if (!has_memory_pool()) return allocate_on_gpu(bytes);
  void* memory = nullptr;
  check(cudaMallocAsync(&memory, bytes, stream));
  return {memory, [stream](void* unused) { cudaFreeAsync(unused, stream); }};
}

std::shared_ptr<void> temporary_of(Gpu& gpu, std::size_t bytes) { return temporary_on(gpu.stream(), bytes); }

void set_precedence(Gpu& gpu, bool first) { gpu.set_precedence(first); }

std::shared_ptr<Gpu> make_gpu() { return std::make_shared<Gpu>(starpu_cuda_get_local_stream()); }

}  // namespace tegula::detail
