#include "traces/report/bounds.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <tuple>

namespace tegula::detail {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
// A task that was charged this much of its duration had the GPU to itself.
constexpr double alone = 0.95;

/// The least that tasks of one class took.
struct Best {
  double on_core = never;
  double charged_on_gpu = never;
  double alone_on_gpu = never;

  /// A GPU task that never ran alone would then take no less than it was charged.
  [[nodiscard]] double latency_on_gpu() const { return alone_on_gpu < never ? alone_on_gpu : charged_on_gpu; }
};

struct Cost {
  double on_core = 0;
  double on_gpu = 0;
};

void share_device(const Trace& trace, const std::vector<Place>& tasks, std::vector<double>& charged) {
  // The integral of 1/k over time, read at each task's end and start.
  std::vector<std::tuple<Nanoseconds, int, Place>> changes;
  for (const Place task : tasks) {
    charged[task] = 0;
    changes.emplace_back(trace.tasks[task].start, 1, task);
    changes.emplace_back(trace.tasks[task].end, -1, task);
  }
  std::ranges::sort(changes);
  double integral = 0;
  Nanoseconds before = 0;
  int running = 0;
  for (const auto& [time, change, task] : changes) {
    if (running > 0) integral += static_cast<double>(time - before) / running;
    before = time;
    running += change;
    charged[task] -= change * integral;
  }
}

// The linear program for two kinds of worker: the tasks that gain most from a GPU go there, until both
// kinds would finish together.
double area_bound(std::vector<Cost> costs, double cores, double gpus) {
  double on_cores = 0;
  double on_gpus = 0;
  std::erase_if(costs, [&](const Cost& cost) {
    if (cost.on_core == never) on_gpus += cost.on_gpu / gpus;
    if (cost.on_gpu == never) on_cores += cost.on_core / cores;
    return cost.on_core == never || cost.on_gpu == never || cost.on_core <= 0 || cost.on_gpu <= 0;
  });
  std::ranges::sort(costs, {}, [](const Cost& cost) { return cost.on_gpu / cost.on_core; });
  for (const Cost& cost : costs) on_cores += cost.on_core / cores;
  for (const Cost& cost : costs) {
    const double moved =
        std::clamp((on_cores - on_gpus) / (cost.on_core / cores + cost.on_gpu / gpus), 0.0, 1.0);
    on_cores -= moved * cost.on_core / cores;
    on_gpus += moved * cost.on_gpu / gpus;
  }
  return std::max(on_cores, on_gpus);
}

void find_longest_path(const Trace& trace, std::vector<double> lengths, Bounds& bounds) {
  const auto longest_of = [&](std::span<const Place> tasks) {
    return *std::ranges::max_element(tasks, {}, [&](Place task) { return lengths[task]; });
  };
  for (Place task = 0; task < trace.task_count(); ++task) {
    if (const auto before = trace.before(trace.tasks[task]); !before.empty())
      lengths[task] += lengths[longest_of(before)];
  }
  bounds.path = {static_cast<Place>(std::ranges::max_element(lengths) - lengths.begin())};
  bounds.critical_path = lengths[bounds.path[0]] / 1e9;
  while (trace.tasks[bounds.path.back()].predecessor_count > 0)
    bounds.path.push_back(longest_of(trace.before(trace.tasks[bounds.path.back()])));
  std::ranges::reverse(bounds.path);
}

}  // namespace

std::vector<double> charged_times(const Trace& trace) {
  std::vector<double> charged;
  std::map<std::string_view, std::vector<Place>> by_device;
  for (Place task = 0; task < trace.task_count(); ++task) {
    charged.push_back(static_cast<double>(trace.tasks[task].duration()));
    const TraceWorker& worker = trace.worker_of(trace.tasks[task]);
    if (worker.kind == WorkerKind::cuda) by_device[worker.device].push_back(task);
  }
  for (const auto& [device, tasks] : by_device) share_device(trace, tasks, charged);
  return charged;
}

std::vector<Place> classes_of_like_tasks(const Trace& trace) {
  std::map<std::tuple<Place, double, Index>, Place> numbers;
  std::vector<Place> classes;
  for (const TraceTask& task : trace.tasks) {
    classes.push_back(
        numbers.try_emplace({task.codelet, task.flops, task.entries}, numbers.size()).first->second);
  }
  return classes;
}

Bounds find_bounds(const Trace& trace, const std::vector<double>& charged,
                   const std::vector<Place>& classes) {
  Bounds bounds;
  if (trace.tasks.empty()) return bounds;
  const auto on_gpu = [&](Place task) { return trace.worker_of(trace.tasks[task]).kind == WorkerKind::cuda; };
  std::vector<Best> bests(std::ranges::max(classes) + 1);
  for (Place task = 0; task < trace.task_count(); ++task) {
    Best& best = bests[classes[task]];
    const auto duration = static_cast<double>(trace.tasks[task].duration());
    double& cost = on_gpu(task) ? best.charged_on_gpu : best.on_core;
    cost = std::min(cost, charged[task]);
    if (on_gpu(task) && charged[task] >= alone * duration)
      best.alone_on_gpu = std::min(best.alone_on_gpu, duration);
  }

  // Where a task ran it costs what it did; elsewhere, the least that one like it did.
  std::vector<Cost> costs;
  std::vector<double> latencies;
  for (Place task = 0; task < trace.task_count(); ++task) {
    const Best& best = bests[classes[task]];
    costs.push_back(on_gpu(task) ? Cost{best.on_core, charged[task]}
                                 : Cost{charged[task], best.charged_on_gpu});
    const double gpu_latency =
        on_gpu(task) && best.alone_on_gpu == never ? charged[task] : best.latency_on_gpu();
    latencies.push_back(
        std::min({static_cast<double>(trace.tasks[task].duration()), costs.back().on_core, gpu_latency}));
  }
  std::set<std::string_view> gpus;
  for (const TraceWorker& worker : trace.workers) {
    if (worker.kind == WorkerKind::cuda) gpus.insert(worker.device);
  }
  const auto cores = std::ranges::count(trace.workers, WorkerKind::cpu, &TraceWorker::kind);
  bounds.area =
      area_bound(std::move(costs), static_cast<double>(cores), static_cast<double>(gpus.size())) / 1e9;
  find_longest_path(trace, std::move(latencies), bounds);
  return bounds;
}

}  // namespace tegula::detail
