#include <dlfcn.h>

#include "core/device/cuda.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {

std::vector<GpuDescription> visible_gpus() { return {}; }
std::optional<std::string> obstacle_on_gpu(int /*gpu*/) { return "needs a build with CUDA"; }

int gpus_seen_by_starpu() {
  const auto count_gpus = reinterpret_cast<int (*)(int*)>(dlsym(RTLD_DEFAULT, "cudaGetDeviceCount"));
  const bool starpu_has_cuda = dlsym(RTLD_DEFAULT, "starpu_cuda_get_local_stream") != nullptr;
  int count = 0;
  return starpu_has_cuda && count_gpus != nullptr && count_gpus(&count) == 0 ? count : 0;
}

void with_gpu(int /*gpu*/, const std::function<void()>& work) { work(); }
void set_home_gpu(int /*gpu*/) {}
void with_home_gpu(const std::function<void()>& work) { work(); }
void* allocate_pinned(std::size_t /*bytes*/) { return nullptr; }
void free_pinned(void* /*buffer*/) {}
double free_gpu_bytes(int /*gpu*/) { return 0; }
void trim_gpu_pool(int /*gpu*/) {}
std::string cuda_version() { return {}; }
Whereabouts whereabouts_of(const void* /*address*/) { return {}; }

std::unique_ptr<GpuCopier> make_gpu_copier(int /*gpu*/) { throw OutOfResources("this build has no CUDA"); }
std::unique_ptr<StreamTimer> make_stream_timer(const Gpu& /*gpu*/) {
  throw OutOfResources("this build has no CUDA");
}
std::shared_ptr<Gpu> make_gpu() { throw OutOfResources("this build has no CUDA"); }
void set_precedence(Gpu& /*gpu*/, bool /*first*/) {}

}  // namespace tegula::detail
