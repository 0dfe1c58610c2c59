#include "core/runtime/starpu_instance.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>
#include <starpu.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "core/machine/environment.hpp"
#include "core/memory/scratch_disk.hpp"
#include "core/mpi/tile_messages.hpp"
#include "core/runtime/bus_files.hpp"
#include "core/runtime/forks.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

// A host's tags, its own or from starpu_mpi_tags_allocate, count up from 0.
std::atomic<Index> next_tag = Index{1} << 62U;

std::string mebibytes(double bytes) { return fmt::format("{:.0f}", std::max(1.0, bytes / (1U << 20U))); }

void set_environment(ScopedEnvironment& environment, const Resources& resources) {
  environment.suggest("STARPU_SILENT", "1");
  environment.set("STARPU_SCHED", resources.scheduler);
  environment.set("STARPU_NWORKER_PER_CUDA", std::to_string(std::max(1, resources.workers_per_gpu)));
  environment.set("STARPU_CUDA_THREAD_PER_WORKER", resources.thread_per_gpu_worker ? "1" : "0");
  // A task that a busy stream took ahead of time would wait behind it, however urgent it is. That pays only
  // where its tiles have to be fetched meanwhile.
  environment.suggest("STARPU_CUDA_PIPELINE", std::isinf(resources.gpu_cap) ? "1" : "2");
  for (const char* name :
       {"STARPU_CUDA_THREAD_PER_DEV", "STARPU_WORKERS_CUDAID", "STARPU_MAIN_THREAD_BIND"}) {
    environment.set(name, std::nullopt);
  }
  environment.suggest("STARPU_WORKERS_NOBIND", resources.binding.empty() ? "1" : "0");
  if (!resources.capped) return;
  // A scheduler that prefetches may have to evict while it holds the workers, and then waits for them for
  // ever.
  environment.set("STARPU_PREFETCH", "0");
  // Small tiles share chunks of 32 MiB, which count whole and of which four are kept when empty.
  constexpr double room_for_chunks = 2e9;
  if (std::min(resources.host_bytes, resources.gpu_cap) < room_for_chunks)
    environment.set("STARPU_SUBALLOCATOR", "0");
  environment.set("STARPU_LIMIT_CPU_MEM", mebibytes(resources.host_bytes));
  if (std::isinf(resources.gpu_cap)) return;
  environment.set("STARPU_LIMIT_CUDA_MEM", mebibytes(resources.gpu_cap));
}

// We cannot tell how many OpenCL devices it will count, so it would measure the buses.
void require_safe_starpu(const Resources& resources) {
  const auto has = [](const char* symbol) { return dlsym(RTLD_DEFAULT, symbol) != nullptr; };
  constexpr std::string_view remedy = "let Tegula build its own StarPU";
  if (has("starpu_opencl_get_context") && gpus_seen_by_starpu() > 0) {
    throw OutOfResources(
        fmt::format("this StarPU has both OpenCL and CUDA, so starting it would reset the GPUs and free the "
                    "program's arrays "
                    "there; configure it with --disable-opencl, {}, or start it first and attach to it",
                    remedy));
  }
  if (resources.scratch && !resources.gpus.empty() && !has("starpu_patched_for_nested_eviction")) {
    throw OutOfResources(
        fmt::format("with a GPU and a scratch folder this StarPU can hang; apply Tegula's patches to it, {}, "
                    "or use no GPU",
                    remedy));
  }
}

starpu_conf configuration(const Resources& resources, bool with_mpi) {
  starpu_conf conf{};
  starpu_conf_init(&conf);
  starpu_conf_noworker(&conf);
  conf.precedence_over_environment_variables = 1;
  conf.catch_signals = 0;
  conf.bus_calibrate = 0;
  conf.will_use_mpi = with_mpi ? 1 : 0;
  conf.ncpus = resources.cpus;
  conf.reserve_ncpus = 0;
  conf.ncuda = static_cast<int>(resources.gpus.size());
  conf.use_explicit_workers_cuda_gpuid = resources.gpus.empty() ? 0 : 1;
  conf.use_explicit_workers_bindid = resources.binding.empty() ? 0 : 1;
  for (std::size_t worker = 0; worker < STARPU_NMAXWORKERS; ++worker) {
    if (!resources.gpus.empty())
      conf.workers_cuda_gpuid[worker] = resources.gpus[worker % resources.gpus.size()];
    if (!resources.binding.empty())
      conf.workers_bindid[worker] = resources.binding[worker % resources.binding.size()];
  }
  return conf;
}

unsigned yield_core(void* /*unused*/) {
  sched_yield();
  return 1;
}

}  // namespace

StarpuInstance::StarpuInstance(const Machine& machine, const Resources& resources,
                               const Communicator& communicator)
    : communicator_(communicator) {
  try {
    communicator.together([&] { start(machine, resources); });
  } catch (...) {
    stop();
    throw;
  }
  if (communicator.size() == 1) return;
  // They may have been in runtimes of other ranks before.
  next_tag = -communicator.minimum(-next_tag);
  start_tile_messages(communicator, resources);
}

StarpuInstance::~StarpuInstance() {
  if (started_) starpu_task_wait_for_all();
  if (started_ && communicator_.size() > 1) stop_tile_messages(communicator_);
  stop();
}

Index StarpuInstance::take_tags(Index count) { return next_tag.fetch_add(count); }

void StarpuInstance::start(const Machine& machine, const Resources& resources) {
  is_the_runtime_ = claim_starpu(resources.attached);
  if (!is_the_runtime_)
    throw InvalidInput(
        "a runtime is already running: the LAPACK drop-in's, or one that must first end with its matrices "
        "and futures");
  set_home_gpu(resources.gpus.empty() ? -1 : resources.gpus[0]);
  if (!resources.attached && starpu_is_initialized() != 0)
    throw InvalidInput("StarPU is already running: attach the runtime to it");
  memory_.emplace(resources);
  if (resources.attached) return;
  require_safe_starpu(resources);
  if (resources.scratch) disk_.emplace(*resources.scratch);
  const BusFiles bus(machine);
  ScopedEnvironment environment;
  environment.set("STARPU_PERF_MODEL_DIR", bus.folder().string());
  environment.set("STARPU_HOSTNAME", BusFiles::host);
  set_environment(environment, resources);
  starpu_conf conf = configuration(resources, communicator_.size() > 1);
  if (const int status = starpu_init(&conf); status != 0) {
    throw OutOfResources(fmt::format("StarPU cannot start: {}", std::strerror(-status)));
  }
  started_ = true;
  if (disk_) add_disk_to_starpu(*disk_, resources.scratch_bytes);
  if (resources.crowded) yield_hook_ = starpu_progression_hook_register(yield_core, nullptr);
}

std::exception_ptr StarpuInstance::loss() const {
  const std::exception_ptr of_disk = disk_ ? disk_->failure() : nullptr;
  return of_disk ? of_disk : memory_->failure();
}

void StarpuInstance::stop() {
  if (yield_hook_ >= 0) starpu_progression_hook_deregister(yield_hook_);
  if (started_) starpu_shutdown();
  if (!is_the_runtime_) return;
  memory_.reset();
  set_home_gpu(-1);
  release_starpu();
}

}  // namespace tegula::detail
