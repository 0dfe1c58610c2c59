#include "core/device/cuda.hpp"

#include <fmt/format.h>
#include <link.h>
#include <starpu.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <future>

#include "core/device/copy_kernels.hpp"
#include "core/device/gpu.hpp"
#include "core/tuning/rates.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {
namespace {

std::atomic<int> home_gpu = -1;

// No driver, or one too old for this toolkit, is the same to us as no GPU.
int gpu_count() {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
  cudaGetLastError();
  return 0;
}

// Until then no array is on a GPU, and asking CUDA would start it, which takes some tenths of a second.
bool has_loaded_driver() {
  static std::atomic<bool> is_loaded = false;
  if (is_loaded || home_gpu >= 0) return is_loaded = true;
  // Python has hundreds of libraries, so they are searched again only when there are more.
  const auto count_loads = [](dl_phdr_info* first, std::size_t /*size*/, void* /*unused*/) {
    return static_cast<int>(first->dlpi_adds);
  };
  const auto is_driver = [](dl_phdr_info* library, std::size_t /*size*/, void* /*unused*/) {
    return std::strstr(library->dlpi_name, "libcuda.so") != nullptr ? 1 : 0;
  };
  thread_local int searched_at = -1;
  const int loads = dl_iterate_phdr(count_loads, nullptr);
  if (std::exchange(searched_at, loads) != loads && dl_iterate_phdr(is_driver, nullptr) != 0)
    is_loaded = true;
  return is_loaded;
}

std::function<void()> waiter_for(cudaStream_t stream) {
  if (const cudaError_t status = cudaStreamQuery(stream); status != cudaErrorNotReady) {
    check(status);
    return nullptr;
  }
  const auto event =
      own(cudaEventCreateWithFlags, cudaEventDestroy, cudaEventDisableTiming | cudaEventBlockingSync);
  check(cudaEventRecord(event.get(), stream));
  return [event] { check(cudaEventSynchronize(event.get())); };
}

// A child whose parent has used CUDA still lists the GPUs, but cannot reach the driver.
void check_unless_forked(cudaError_t status) {
  if (status != cudaErrorInitializationError) return check(status);
  cudaGetLastError();
}

// A GPU on which CUDA cannot start holds none of this process's arrays.
cudaPointerAttributes attributes_of(const void* address) {
  cudaPointerAttributes attributes{};
  try {
    with_home_gpu([&] { check_unless_forked(cudaPointerGetAttributes(&attributes, address)); });
  } catch (const OutOfResources&) {
    return {};
  }
  return attributes;
}

}  // namespace

CurrentDevice::CurrentDevice(int gpu) : earlier_(gpu) {
  // At first a worker of the cores has no GPU to go back to.
  const int worker = starpu_worker_get_id();
  thread_local bool has_gpu = worker < 0 || starpu_worker_get_type(worker) != STARPU_CPU_WORKER;
  if (std::exchange(has_gpu, true)) check(cudaGetDevice(&earlier_));
  check(cudaSetDevice(gpu));
  goes_back_ = earlier_ != gpu;
}

void with_gpu(int gpu, const std::function<void()>& work) {
  int current = 0;
  check(cudaGetDevice(&current));
  if (current == gpu) return work();
  std::async(std::launch::async, [&] {
    check(cudaSetDevice(gpu));
    work();
  }).get();
}

void set_home_gpu(int gpu) { home_gpu = gpu; }

void with_home_gpu(const std::function<void()>& work) {
  const int gpu = home_gpu;
  gpu < 0 ? work() : with_gpu(gpu, work);
}

int gpus_seen_by_starpu() { return gpu_count(); }

std::optional<std::string> obstacle_on_gpu(int gpu) {
  // What the streams take, and a few tiles.
  constexpr double least_memory = 700e6;
  if (const std::optional<std::string> missing = obstacle_to_cublas())
    return fmt::format("needs cuBLAS ({})", *missing);
  try {
    const double free = free_gpu_bytes(gpu);
    if (free < least_memory) return fmt::format("has only {} free", format_bytes(free));
    bool has_code = false;
    with_gpu(gpu, [&] { has_code = has_kernels_for_current_gpu(); });
    return has_code ? std::nullopt : std::optional("is too old for this build");
  } catch (const OutOfResources&) {
    return "is busy";
  } catch (const TaskFailed& failure) {
    return fmt::format("does not work ({})", failure.what());
  }
}

std::vector<GpuDescription> visible_gpus() {
  std::vector<GpuDescription> gpus;
  for (int gpu = 0; gpu < gpu_count(); ++gpu) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, gpu));
    const auto uuid = std::bit_cast<std::array<unsigned char, sizeof properties.uuid>>(properties.uuid);
    int kilohertz = 0;
    check_unless_forked(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, gpu));
    const double cycles = 1e3 * kilohertz * properties.multiProcessorCount;
    gpus.push_back({properties.name, fmt::format("{:02x}", fmt::join(uuid, "")),
                    static_cast<double>(properties.totalGlobalMem),
                    fmt::format("{:04x}:{:02x}:{:02x}.0", properties.pciDomainID, properties.pciBusID,
                                properties.pciDeviceID),
                    cycles * fp64_flops_per_cycle(properties.major, properties.minor),
                    cycles * int8_ops_per_cycle(properties.major, properties.minor) *
                        part_of_int8_peak(properties.major)});
  }
  return gpus;
}

void* allocate_pinned(std::size_t bytes) {
  void* buffer = nullptr;
  try {
    with_home_gpu([&] { check(cudaHostAlloc(&buffer, bytes, cudaHostAllocPortable)); });
  } catch (const std::exception&) {
    return nullptr;
  }
  return buffer;
}

void free_pinned(void* buffer) {
  with_home_gpu([&] { cudaFreeHost(buffer); });
}

double free_gpu_bytes(int gpu) {
  std::size_t free = 0;
  std::size_t total = 0;
  with_gpu(gpu, [&] { check(cudaMemGetInfo(&free, &total)); });
  return static_cast<double>(free);
}

void trim_gpu_pool(int gpu) {
  with_gpu(gpu, [&] {
    if (!has_memory_pool()) return;
    // Until then the pool takes what streams have freed to be in use.
    check(cudaDeviceSynchronize());
    cudaMemPool_t pool = nullptr;
    check(cudaDeviceGetMemPool(&pool, gpu));
    check(cudaMemPoolTrimTo(pool, 0));
  });
}

std::string cuda_version() { return fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10); }

Whereabouts whereabouts_of(const void* address) {
  if (!has_loaded_driver() || gpu_count() == 0) return {};
  const cudaPointerAttributes attributes = attributes_of(address);
  cudaStream_t stream = callers_stream();
  if (attributes.type == cudaMemoryTypeUnregistered || attributes.type == cudaMemoryTypeHost) {
    return {{attributes.type == cudaMemoryTypeHost ? Location::pinned : Location::pageable},
            stream != nullptr ? waiter_for(stream) : nullptr};
  }
  const CurrentDevice current(attributes.device);
  return {
      attributes.type == cudaMemoryTypeDevice ? Location{Location::device, attributes.device} : Location{},
      waiter_for(stream != nullptr ? stream : cudaStreamLegacy)};
}

}  // namespace tegula::detail
