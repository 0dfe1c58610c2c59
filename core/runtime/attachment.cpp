#include "core/runtime/attachment.hpp"

#include <fmt/format.h>
#include <starpu.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

// StarPU has no call that tells, and without its thread our messages would wait for ever.
bool starpu_mpi_is_running() {
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    if (std::string name; std::ifstream(thread.path() / "comm") >> name && name == "MPI") return true;
  }
  return false;
}

void require_host(int ranks, const RuntimeOptions& options) {
  if (starpu_is_initialized() == 0)
    throw InvalidInput("there is no StarPU to attach to; call starpu_init first");
  if (ranks > 1 && !starpu_mpi_is_running())
    throw InvalidInput("to attach on several ranks, start StarPU-MPI first, or ask for a local runtime");
  if (options.cpus || options.gpus || options.workers_per_gpu || options.scheduler || options.host_memory ||
      options.gpu_memory || options.scratch)
    throw InvalidInput("an attached runtime has the workers, the scheduler and the memory of its host");
}

}  // namespace

Resources resources_of_host(const Machine& machine, const Shares& shares, int ranks,
                            const RuntimeOptions& options) {
  require_host(ranks, options);
  const unsigned context = options.scheduling_context.value_or(0);
  Resources resources;
  resources.attached = true;
  resources.scheduling_context = context;
  int gpu_workers = 0;
  for (int id = 0; context < STARPU_NMAX_SCHED_CTXS && id < static_cast<int>(starpu_worker_get_count());
       ++id) {
    if (starpu_sched_ctx_contains_worker(id, context) == 0) continue;
    if (starpu_worker_get_type(id) == STARPU_CPU_WORKER) ++resources.cpus;
    if (!with_cuda || starpu_worker_get_type(id) != STARPU_CUDA_WORKER) continue;
    ++gpu_workers;
    if (const int gpu = starpu_worker_get_devid(id); std::ranges::count(resources.gpus, gpu) == 0)
      resources.gpus.push_back(gpu);
  }
  const starpu_sched_policy* policy =
      resources.cpus + gpu_workers > 0 ? starpu_sched_ctx_get_sched_policy(context) : nullptr;
  if (policy == nullptr)
    throw InvalidInput(fmt::format("scheduling context {} has no scheduler, or no workers for us", context));
  require_blas_for(resources.cpus, machine.blas, "attach to a scheduling context with fewer");
  resources.scheduler = policy->policy_name != nullptr ? policy->policy_name : "the host's";
  if (gpu_workers > 0) resources.workers_per_gpu = gpu_workers / static_cast<int>(resources.gpus.size());
  resources.host_bytes = machine.available_bytes / shares.memory.count;
  resources.ranks_on_node = shares.memory.count;
  resources.priorities = options.priorities;
  return resources;
}

}  // namespace tegula::detail
