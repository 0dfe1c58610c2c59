// Stands in for CUDA on a host without a GPU: one card whose memory is the host's. Copies work and kernels do
// nothing, so it shows where tasks and tiles go, but gives no answers. Preload it after split_gpu.

#include <cuda_runtime_api.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace {

constexpr std::size_t card_bytes = std::size_t{16} << 30U;

cudaError_t allocate(void** memory, std::size_t bytes) {
  *memory = std::calloc(bytes, 1);
  return *memory == nullptr ? cudaErrorMemoryAllocation : cudaSuccess;
}

cudaError_t release(void* memory) {
  std::free(memory);
  return cudaSuccess;
}

cudaError_t copy(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                 std::size_t height) {
  for (std::size_t j = 0; j < height; ++j)
    std::memcpy(static_cast<char*>(to) + j * to_pitch, static_cast<const char*>(from) + j * from_pitch,
                width);
  return cudaSuccess;
}

pid_t first_caller() {
  static const pid_t first = getpid();
  return first;
}

template <class Value>
cudaError_t give(Value* result, Value value) {
  if (result != nullptr) *result = value;
  return cudaSuccess;
}

/// The driver serves only the process that first asked it, and none forked from that.
template <class Value>
cudaError_t give_from_driver(Value* result, Value value) {
  return getpid() == first_caller() ? give(result, value) : cudaErrorInitializationError;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// readability-named-parameter): CUDA's
extern "C" {

cudaError_t cudaGetDeviceCount(int* count) { return give(count, 1); }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  *properties = {};
  std::strcpy(properties->name, "fake GPU");
  properties->totalGlobalMem = card_bytes;
  properties->multiProcessorCount = 128;
  return cudaSuccess;
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  return give_from_driver(value, attribute == cudaDevAttrComputeMode ? 0 : 128);
}
cudaError_t cudaDeviceGetStreamPriorityRange(int* lowest, int* highest) {
  give(lowest, 0);
  return give(highest, -1);
}
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  give(free, card_bytes);
  return give_from_driver(total, card_bytes);
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void*) {
  return give_from_driver(attributes, {});
}
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t, cudaEvent_t) {
  return give(milliseconds, 0.0F);
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void*, int, std::size_t,
                                                                   unsigned) {
  return give(blocks, 1);
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) { return allocate(memory, bytes); }
cudaError_t cudaMallocAsync(void** memory, std::size_t bytes, cudaStream_t) {
  return allocate(memory, bytes);
}
cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned) { return allocate(memory, bytes); }
cudaError_t cudaFree(void* memory) { return release(memory); }
cudaError_t cudaFreeAsync(void* memory, cudaStream_t) { return release(memory); }
cudaError_t cudaFreeHost(void* memory) { return release(memory); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return allocate(reinterpret_cast<void**>(stream), 1);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned, int) {
  return allocate(reinterpret_cast<void**>(stream), 1);
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return allocate(reinterpret_cast<void**>(event), 1);
}
cudaError_t cublasCreate_v2(void** handle) { return allocate(handle, 1); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return release(stream); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return release(event); }
cudaError_t cublasDestroy_v2(void* handle) { return release(handle); }

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind) {
  return copy(to, 0, from, 0, bytes, 1);
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind, cudaStream_t) {
  return copy(to, 0, from, 0, bytes, 1);
}
cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t width, std::size_t height, cudaMemcpyKind) {
  return copy(to, to_pitch, from, from_pitch, width, height);
}
cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind, cudaStream_t) {
  return copy(to, to_pitch, from, from_pitch, width, height);
}

#define TEGULA_DOES_NOTHING(call)         \
  int nothing_in_##call() __asm__(#call); \
  int nothing_in_##call() { return 0; }
TEGULA_DOES_NOTHING(cudaSetDevice)
TEGULA_DOES_NOTHING(cudaGetLastError)
TEGULA_DOES_NOTHING(cudaPeekAtLastError)
TEGULA_DOES_NOTHING(cudaDeviceSynchronize)
TEGULA_DOES_NOTHING(cudaDeviceGetMemPool)
TEGULA_DOES_NOTHING(cudaMemPoolTrimTo)
TEGULA_DOES_NOTHING(cudaStreamQuery)
TEGULA_DOES_NOTHING(cudaStreamSynchronize)
TEGULA_DOES_NOTHING(cudaStreamSetAttribute)
TEGULA_DOES_NOTHING(cudaEventRecord)
TEGULA_DOES_NOTHING(cudaEventQuery)
TEGULA_DOES_NOTHING(cudaEventSynchronize)
TEGULA_DOES_NOTHING(cudaMemsetAsync)
TEGULA_DOES_NOTHING(cudaMemset2DAsync)
TEGULA_DOES_NOTHING(cudaFuncGetAttributes)
TEGULA_DOES_NOTHING(cudaLaunchKernelExC)
TEGULA_DOES_NOTHING(cublasSetStream_v2)
TEGULA_DOES_NOTHING(cublasDgemm_v2)
TEGULA_DOES_NOTHING(cublasDgemv_v2)
TEGULA_DOES_NOTHING(cublasDsyrk_v2)
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// readability-named-parameter)
