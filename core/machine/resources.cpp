#include "core/machine/resources.hpp"

#include <fmt/format.h>
#include <starpu_config.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/anywhere.hpp"
#include "core/files/scratch_file.hpp"
#include "core/runtime/attachment.hpp"
#include "core/tuning/thresholds.hpp"
#include "tegula/error.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {
namespace {

constexpr int most_workers_per_gpu = 16;
// A stack, a heap arena and OpenBLAS's buffer, for which it would wait for ever.
constexpr double address_space_per_thread = 300e6;

void require_within(const char* name, const std::optional<int>& value, int least, int most) {
  if (value && (*value < least || *value > most)) {
    throw InvalidInput(
        fmt::format("the number of {} must be from {} to {}, not {}", name, least, most, *value));
  }
}

// The first item and the number of items in a share. With too few items, neighbours get the same one.
std::pair<int, int> part_of(int items, Share share) {
  const auto first = static_cast<int>(share.first_of(items));
  const auto end = static_cast<int>(share.end_of(items));
  return {first, std::min(items, std::max(1, end - first))};
}

// Workers poll, so more of them than the quota pays for would spend it on that.
int cores_for_rank(const Machine& machine, const Shares& shares) {
  const int own = part_of(static_cast<int>(machine.usable_cores.size()), shares.cores).second;
  return static_cast<int>(
      std::min<double>(own, std::max(1.0, std::round(machine.quota / shares.memory.count))));
}

void choose_gpus(const Machine& machine, const Shares& shares, const RuntimeOptions& options,
                 Resources& resources) {
  const Share share = shares.gpus;
  const int visible = std::min(static_cast<int>(machine.gpus.size()), STARPU_MAXCUDADEVS);
  const auto [first, own] = part_of(visible, share);
  const int wanted = options.gpus.value_or(own);
  if (wanted < 0) throw InvalidInput(fmt::format("the number of GPUs cannot be {}", wanted));
  if (wanted > visible) {
    throw OutOfResources(
        fmt::format("asked for {} GPU{}, but {}", wanted, wanted == 1 ? "" : "s",
                    with_cuda ? fmt::format("found {}", visible) : "this build has no CUDA"));
  }
  if (wanted == 0) return;
  // Ranks stand in the order of their cores. In that order too, the GPUs go to the ranks beside them.
  std::vector<int> in_order(visible);
  std::iota(in_order.begin(), in_order.end(), 0);
  if (share.count > 1)
    std::ranges::stable_sort(in_order, {}, [&](int gpu) { return machine.gpus[gpu].nearest_core; });
  // Other ranks' GPUs are tried only to make up a number that was asked for.
  std::vector<std::string> obstacles;
  for (int k = 0; k < (options.gpus ? visible : wanted) && std::ssize(resources.gpus) < wanted; ++k) {
    const int gpu = in_order[(first + k) % visible];
    const std::optional<std::string> obstacle = machine.obstacle(gpu);
    obstacle ? obstacles.push_back(fmt::format("GPU {} {}", gpu, *obstacle)) : resources.gpus.push_back(gpu);
  }
  resources.gpus_limit = fmt::to_string(fmt::join(obstacles, ", and "));
  const auto taken = static_cast<int>(resources.gpus.size());
  if ((options.gpus && taken < wanted) || (taken == 0 && options.cpus == 0)) {
    throw OutOfResources(
        fmt::format("asked for {}, but {}; ask for fewer, or name others in CUDA_VISIBLE_DEVICES",
                    format_count(wanted, "GPU"), resources.gpus_limit));
  }
  if (taken == 0) return;
  resources.gpus_asked_for = options.gpus.has_value();
  resources.ranks_per_gpu =
      divided_up(wanted * share.count,
                 std::max(wanted, visible - (options.gpus ? static_cast<int>(obstacles.size()) : 0)));
  const int cores = cores_for_rank(machine, shares);
  // No more than can have a thread each, if that can be helped.
  resources.workers_per_gpu = options.workers_per_gpu.value_or(
      std::clamp(cores / 2 / taken, fewest_chosen_streams, most_chosen_streams));
}

void choose_cores(const Machine& machine, const Shares& shares, int ranks, const RuntimeOptions& options,
                  Resources& resources) {
  const auto usable = static_cast<int>(machine.usable_cores.size());
  const Share share = shares.cores;
  const auto [first, own] = part_of(usable, share);
  const int cores = cores_for_rank(machine, shares);
  const auto gpus = static_cast<int>(resources.gpus.size());
  const int gpu_workers = gpus * resources.workers_per_gpu;
  resources.thread_per_gpu_worker = cores >= 2 * gpu_workers;
  const int gpu_threads = resources.thread_per_gpu_worker ? gpu_workers : gpus;
  // A GPU must not wait for its tasks to be submitted or its tiles to be received, so those threads get
  // cores.
  const int other_threads = ranks > 1 ? 2 : 1;
  const int spare = gpus == 0 ? 0 : other_threads;
  const int most = std::min(STARPU_MAXCPUS, STARPU_NMAXWORKERS - gpu_workers);
  if (most < 1)
    throw OutOfResources(fmt::format("StarPU was built for fewer than {} GPU workers", gpu_workers));
  require_within("cores", options.cpus, 0, most);
  resources.cpus = options.cpus.value_or(std::clamp(cores - gpu_threads - spare, 1, most));
  if (options.cpus) {
    require_blas_for(*options.cpus, machine.blas, "ask for fewer");
  } else if (resources.cpus > machine.blas.callers) {
    resources.cpus = machine.blas.callers;
    resources.cpus_limit = fmt::format("{}; for more cores, {}", machine.blas.cause, machine.blas.remedy);
  } else if (cores < own) {
    resources.cpus_limit =
        fmt::format("the control group's quota is the time of {:.3g} cores", machine.quota);
  }
  if (resources.cpus == 0 && gpus == 0) throw InvalidInput("with no cores and no GPU, nothing can run");

  const int threads = resources.cpus + gpu_threads;
  resources.crowded = share.count > usable || threads + other_threads > cores;
  // Whoever asks for fewer cores runs other things beside us, which would be bound to the same first cores.
  if (threads <= cores && threads + spare >= own && share.count <= usable) {
    const auto begin = machine.usable_cores.begin() + first;
    resources.binding.assign(begin, begin + cores);
  }
}

std::string choose_scheduler(const RuntimeOptions& options, const Resources& resources) {
  // One queue in order of priority is best until tiles have several GPUs' memories to choose from.
  std::string name = options.scheduler.value_or(resources.gpus.size() > 1 ? "dmdas" : "prio");
  if (std::ranges::find(schedulers, name) == schedulers.end()) {
    throw InvalidInput(
        fmt::format("unknown scheduler '{}'; choose from {}", name, fmt::join(schedulers, ", ")));
  }
  return name;
}

void apply_caps(Share share, const RuntimeOptions& options, Resources& resources) {
  // StarPU counts in these.
  constexpr Index mebibyte = Index{1} << 20U;
  // Others may write to the disk too.
  constexpr double usable_part_of_disk = 0.9;
  for (const auto& [cap, bytes] :
       {std::pair{options.host_memory, &resources.host_cap}, {options.gpu_memory, &resources.gpu_cap}}) {
    if (!cap) continue;
    if (*cap < mebibyte)
      throw InvalidInput(
          fmt::format("a cap on memory must be at least 1 MiB, not {}", format_count(*cap, "byte")));
    *bytes = static_cast<double>(*cap - *cap % mebibyte);
  }
  resources.host_bytes = std::min(resources.host_bytes, resources.host_cap);
  resources.scratch = options.scratch;
  if (options.scratch)
    resources.scratch_bytes = usable_part_of_disk * free_disk_bytes(*options.scratch) / share.count;
  resources.capped =
      options.host_memory || options.scratch || (options.gpu_memory && !resources.gpus.empty());
}

Shares find_shares(const Machine& machine, const Communicator& communicator) {
  std::string gpus;
  for (const GpuDescription& gpu : machine.gpus) gpus += gpu.identity;
  return {.cores = communicator.share_of(fmt::to_string(fmt::join(machine.usable_cores, ","))),
          .gpus = communicator.share_of(gpus, static_cast<int>(machine.usable_cores.front())),
          .memory = communicator.share_of("")};
}

}  // namespace

void require_blas_for(int cores, const BlasLimit& limit, const char* other_remedy) {
  if (cores <= limit.callers) return;
  throw OutOfResources(fmt::format("{} cores would run tasks, but {}; {}, or {}", cores, limit.cause,
                                   other_remedy, limit.remedy));
}

Resources choose_resources(const Machine& machine, const Shares& shares, int ranks,
                           const RuntimeOptions& options) {
  if (options.scheduling_context) throw InvalidInput("only an attached runtime takes a scheduling context");
  require_within("workers per GPU", options.workers_per_gpu, 1, most_workers_per_gpu);
  Resources resources;
  choose_gpus(machine, shares, options, resources);
  choose_cores(machine, shares, ranks, options, resources);
  const auto workers = resources.cpus + static_cast<int>(resources.gpus.size()) * resources.workers_per_gpu;
  const double for_workers = (workers + 1) * address_space_per_thread;
  if (for_workers > machine.address_space) {
    throw OutOfResources(fmt::format("ulimit -v or -d leaves {}, and {} would need {}",
                                     format_bytes(machine.address_space), format_count(workers, "worker"),
                                     format_bytes(for_workers)));
  }
  resources.host_bytes =
      std::min(machine.available_bytes / shares.memory.count, machine.address_space - for_workers);
  resources.ranks_on_node = shares.memory.count;
  apply_caps(shares.memory, options, resources);
  resources.scheduler = choose_scheduler(options, resources);
  resources.priorities = options.priorities;
  resources.caller_runs_small_tasks =
      ranks == 1 && resources.gpus.empty() && !resources.capped && !options.scheduler;
  return resources;
}

Plan plan_for(const RuntimeOptions& options, const Communicator& communicator) {
  Plan plan;
  communicator.together([&] { plan.machine = survey_machine(); });
  const Shares shares = find_shares(plan.machine, communicator);
  const auto choose = options.attach ? resources_of_host : choose_resources;
  communicator.together([&] { plan.resources = choose(plan.machine, shares, communicator.size(), options); });
  return plan;
}

}  // namespace tegula::detail
