#include "core/runtime/context.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <cmath>

#include "tegula/error.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {

Context::Context(const RuntimeOptions& options)
    : communicator_(options),
      plan_(plan_for(options, communicator_)),
      starpu_(machine(), resources(), communicator_) {
  communicator_.together([&] { workers_.emplace(starpu_, machine(), resources()); });
  budget_ =
      std::make_unique<MemoryBudget>(communicator_, resources(), workers_->gpu_memories(), starpu_.memory());
  activity_.emplace(home_, !resources().attached, resources().caller_runs_small_tasks);
  callbacks_.emplace(*activity_, communicator_.size() == 1);
  common_ = find_common();
}

Common Context::find_common() const {
  const auto on_all_ranks = [&](double value) {
    return static_cast<double>(communicator_.minimum(static_cast<Index>(value)));
  };
  const std::vector<MemoryNode>& gpus = workers_->gpu_memories();
  const auto gpu_count = static_cast<double>(gpus.size());
  const double one_gpu = budget_->smallest_gpu();
  const double host = budget_->limit_of(STARPU_MAIN_RAM);
  const bool capped = budget_->is_capped();
  const auto slowest = [&](double GpuDescription::*rate) {
    const auto of = [&](int gpu) { return machine().gpus[gpu].*rate; };
    return on_all_ranks(gpus.empty() ? 0 : of(std::ranges::min(resources().gpus, {}, of)));
  };
  Common common{.ranks = communicator_.size(),
                .cpus = communicator_.minimum(resources().cpus),
                .gpus = communicator_.minimum(std::ssize(gpus)),
                .gpu_flops = slowest(&GpuDescription::peak_flops),
                .gpu_integer_ops = slowest(&GpuDescription::integer_ops),
                .gpu_bytes = communicator_.minimum(static_cast<Index>(one_gpu)),
                .working_bytes = on_all_ranks(gpus.empty() ? host : gpu_count * one_gpu),
                .host_bytes = on_all_ranks(host),
                .any_has_gpus = communicator_.total(std::ssize(gpus)) > 0,
                .gpus_asked_for = communicator_.any(resources().gpus_asked_for),
                .capped = capped};
  if (!capped) return common;

  // Tiles that tasks or messages have in hand cannot make way for others. If those filled a memory, all would
  // wait for ever.
  const int streams = resources().workers_per_gpu;
  double for_a_worker = host / (resources().cpus + gpu_count * streams);
  if (!gpus.empty()) for_a_worker = std::min(for_a_worker, one_gpu / streams);
  common.task_bytes = on_all_ranks(for_a_worker / 2);
  return common;
}

void Context::when_idle(const std::function<void()>& work) {
  // A thread that counts as pending may be waiting for its turn, so that is not held meanwhile.
  for (;; activity_->wait_until_idle()) {
    const auto turn = take_turn();
    const auto log = hold_log();
    if (activity_->is_idle()) return work();
  }
}

void Context::require_attached() const {
  if (!resources().attached)
    throw InvalidInput("only a runtime that is attached to your StarPU shares handles and tasks");
}

void Context::set_log(TaskLog* log) {
  log_ = log;
  if (log != nullptr) host_profiles_ = starpu_profiling_status_get() == STARPU_PROFILING_ENABLE;
  if (!host_profiles_)
    starpu_profiling_status_set(log != nullptr ? STARPU_PROFILING_ENABLE : STARPU_PROFILING_DISABLE);
}

void Context::require_room_for_task(double bytes) const {
  if (bytes <= common_.task_bytes) return;
  throw OutOfResources(
      fmt::format("the cap on memory is too small: a task needs {}, and each worker can have {}; raise the "
                  "cap, or choose smaller tiles or fewer workers",
                  format_bytes(bytes), format_bytes(common_.task_bytes)));
}

double Context::window() const {
  // Enough for small tiles never to wait for it.
  constexpr double least = 32e6;
  return std::min(common_.host_bytes / 8, std::max(least, budget_->reserved_for_window()));
}

void Context::return_spare_memory() const {
  malloc_trim(0);
  for (const int gpu : resources().gpus) trim_gpu_pool(gpu);
}

void Context::return_idle_memory() {
  const KeepAwake awake(*activity_);
  // Tiles that were let go while tasks had them are freed after those.
  starpu_task_wait_for_no_ready();
  TileMemory::free_idle_buffers();
  return_spare_memory();
}

}  // namespace tegula::detail
