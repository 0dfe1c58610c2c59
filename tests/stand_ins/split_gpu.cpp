// Shows GPU 0 as several devices, and aborts when something is used on the wrong one.

#include "tests/stand_ins/split_gpu.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <bit>
#include <cstdint>

using namespace tegula::test::split;

namespace {

cudaError_t added(cudaError_t status, const void* first, int device, std::size_t bytes = 0) {
  if (status == cudaSuccess) owners().add(first, device, bytes);
  return status;
}

bool has_room(int device, std::size_t bytes) {
  cudaDeviceProp card{};
  static const std::size_t of_card = (TEGULA_REAL(cudaGetDeviceProperties)(&card, 0), card.totalGlobalMem);
  return owners().used_on(device) + bytes <= memory_of(device, of_card);
}

void require_ends(const void* to, int to_device, const void* from, int from_device) {
  require(owners().of(to) == to_device && owners().of(from) == from_device, "a copy between peers",
          "an array is not on the device that is named");
}

// A parameter may hold addresses anywhere.
void require_current_arrays(const void* kernel, void** parameters) {
  static auto* const describe =
      reinterpret_cast<cudaError_t (*)(const void*, std::size_t, std::size_t*, std::size_t*)>(
          dlsym(RTLD_NEXT, "cudaFuncGetParamInfo"));
  static auto* const name_of =
      reinterpret_cast<cudaError_t (*)(const char**, const void*)>(dlsym(RTLD_NEXT, "cudaFuncGetName"));
  const char* name = "a kernel";
  if (name_of != nullptr) name_of(&name, kernel);
  std::size_t offset = 0;
  std::size_t bytes = 0;
  for (std::size_t k = 0; describe != nullptr && describe(kernel, k, &offset, &bytes) == cudaSuccess; ++k) {
    for (std::size_t word = 0; word < bytes / sizeof(void*); ++word) {
      const void* address = nullptr;
      std::memcpy(&address, static_cast<char*>(parameters[k]) + word * sizeof(void*), sizeof(void*));
      // An int's padding may hold the upper half of an old address.
      constexpr std::uint32_t largest_int = 1U << 24U;
      if (static_cast<std::uint32_t>(std::bit_cast<std::uintptr_t>(address)) > largest_int)
        require_current(name, address);
    }
  }
  cudaGetLastError();
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's
extern "C" {

cudaError_t cudaGetDeviceCount(int* devices) {
  const cudaError_t status = TEGULA_REAL(cudaGetDeviceCount)(devices);
  if (status == cudaSuccess) *devices = count;
  return status;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  static const int busy = setting("SPLIT_BUSY", -1);
  if (device == busy) return cudaErrorDevicesUnavailable;
  current = device;
  start_cuda(__func__);
  return TEGULA_REAL(cudaSetDevice)(0);
}

cudaError_t cudaDeviceReset() {
  require(false, __func__, "it frees the program's arrays");
  return cudaErrorUnknown;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  const cudaError_t status = TEGULA_REAL(cudaGetDeviceProperties)(properties, 0);
  properties->uuid.bytes[0] = static_cast<char>(device);
  properties->totalGlobalMem = memory_of(device, properties->totalGlobalMem);
  return status;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  const cudaError_t status = TEGULA_REAL(cudaDeviceGetAttribute)(value, attribute, 0);
  if (attribute == cudaDevAttrMemoryPoolsSupported) *value = setting("SPLIT_POOLS", *value);
  return status;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  if (current == setting("SPLIT_OLD", -1)) return cudaErrorNoKernelImageForDevice;
  return TEGULA_REAL(cudaFuncGetAttributes)(attributes, kernel);
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int /*device*/, int /*peer*/) {
  *can = setting("SPLIT_PEERS", 1);
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) { return cudaSuccess; }

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int /*device*/) {
  return setting("SPLIT_POOLS", 1) == 0 ? cudaErrorNotSupported : TEGULA_REAL(cudaDeviceGetMemPool)(pool, 0);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  if (const cudaError_t status = cudaSetDevice(current); status != cudaSuccess) return status;
  const cudaError_t status = TEGULA_REAL(cudaMemGetInfo)(free, total);
  *total = memory_of(current, *total);
  *free = std::min(*free, *total - std::min(*total, owners().used_on(current)));
  return status;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  if (const cudaError_t status = cudaSetDevice(current); status != cudaSuccess) return status;
  const cudaError_t status = TEGULA_REAL(cudaPointerGetAttributes)(attributes, address);
  if (const int owner = owners().of(address); owner != Owners::unknown) {
    attributes->type = owner == Owners::host ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
    attributes->device = std::max(owner, 0);
  }
  return status;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  start_cuda(__func__);
  if (!has_room(current, bytes)) return cudaErrorMemoryAllocation;
  const cudaError_t status = TEGULA_REAL(cudaMalloc)(memory, bytes);
  return added(status, *memory, current, bytes);
}

cudaError_t cudaMallocAsync(void** memory, std::size_t bytes, cudaStream_t stream) {
  if (setting("SPLIT_POOLS", 1) == 0) return cudaErrorNotSupported;
  if (!has_room(device_of(stream), bytes)) return cudaErrorMemoryAllocation;
  const cudaError_t status = TEGULA_REAL(cudaMallocAsync)(memory, bytes, stream);
  return *memory == nullptr ? status : added(status, *memory, device_of(stream), bytes);
}

cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned flags) {
  start_cuda(__func__);
  require(setting("SPLIT_PINS", 1) != 0, __func__, "it pins memory");
  const cudaError_t status = TEGULA_REAL(cudaHostAlloc)(memory, bytes, flags);
  return added(status, *memory, Owners::host, bytes);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  start_cuda(__func__);
  const cudaError_t status = TEGULA_REAL(cudaStreamCreateWithFlags)(stream, flags);
  return added(status, *stream, current);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  start_cuda(__func__);
  const cudaError_t status = TEGULA_REAL(cudaStreamCreateWithPriority)(stream, flags, priority);
  return added(status, *stream, current);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  start_cuda(__func__);
  const cudaError_t status = TEGULA_REAL(cudaEventCreateWithFlags)(event, flags);
  return added(status, *event, current);
}

#define TEGULA_RELEASES(call, Object) \
  cudaError_t call(Object object) {   \
    start_cuda(__func__);             \
    owners().remove(object);          \
    return TEGULA_REAL(call)(object); \
  }
TEGULA_RELEASES(cudaFree, void*)
TEGULA_RELEASES(cudaFreeHost, void*)
TEGULA_RELEASES(cudaStreamDestroy, cudaStream_t)
TEGULA_RELEASES(cudaEventDestroy, cudaEvent_t)

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  owners().remove(memory);
  return TEGULA_REAL(cudaFreeAsync)(memory, stream);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  require(device_of(event) == device_of(stream), __func__,
          "the event and the stream are on different devices");
  return TEGULA_REAL(cudaEventRecord)(event, stream);
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream) {
  require_current(__func__, memory);
  require_current(__func__, stream);
  return TEGULA_REAL(cudaMemsetAsync)(memory, value, bytes, stream);
}

cudaError_t cudaMemset2DAsync(void* memory, std::size_t pitch, int value, std::size_t width,
                              std::size_t height, cudaStream_t stream) {
  require_current(__func__, memory);
  require_current(__func__, stream);
  return TEGULA_REAL(cudaMemset2DAsync)(memory, pitch, value, width, height, stream);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* configuration, const void* kernel,
                                void** parameters) {
  require_current(__func__, configuration->stream);
  require_current_arrays(kernel, parameters);
  return TEGULA_REAL(cudaLaunchKernelExC)(configuration, kernel, parameters);
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, std::size_t bytes) {
  require_ends(to, to_device, from, from_device);
  return cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, std::size_t bytes,
                                cudaStream_t stream) {
  require_ends(to, to_device, from, from_device);
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}

// StarPU copies rectangles by these.
cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* copy, cudaStream_t stream) {
  require_ends(copy->dstPtr.ptr, copy->dstDevice, copy->srcPtr.ptr, copy->srcDevice);
  return cudaMemcpy2DAsync(copy->dstPtr.ptr, copy->dstPtr.pitch, copy->srcPtr.ptr, copy->srcPtr.pitch,
                           copy->extent.width, copy->extent.height, cudaMemcpyDeviceToDevice, stream);
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* copy) {
  return cudaMemcpy3DPeerAsync(copy, nullptr);
}

/// For tests.
std::size_t split_gpu_bytes_used(int device) { return owners().used_on(device); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
