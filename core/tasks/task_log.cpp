#include "core/tasks/task_log.hpp"

#include <algorithm>

#include "core/memory/tile_memory.hpp"

namespace tegula::detail {

void LoggedTask::take_times_of(const starpu_task& task) {
  // The host has turned the profile off.
  if (task.profiling_info == nullptr) {
    times = TaskTimes::all_at(starpu_timing_now());
    return;
  }
  starpu_profiling_task_info& seen = *task.profiling_info;
  const auto time = [](timespec& moment) { return starpu_timing_timespec_to_us(&moment); };
  worker = seen.workerid;
  times = {time(seen.submit_time),           time(seen.push_start_time), time(seen.acquire_data_start_time),
           time(seen.acquire_data_end_time), time(seen.start_time),      time(seen.end_time)};
}

LoggedTask& TaskLog::add_task(LoggedTask task, std::span<const starpu_data_descr> operands) {
  const std::lock_guard lock(adding_);
  const Origin self = std::ssize(tasks_);
  std::vector<Origin>& before = task.predecessors;
  for (auto [handle, mode] : operands) {
    // A host's task may use a handle in a way that does not follow the order of submission.
    if ((mode & STARPU_RW) == 0 || (mode & STARPU_COMMUTE) != 0 ||
        starpu_data_get_sequential_consistency_flag(handle) == 0)
      continue;
    Uses& uses = uses_[handle];
    before.push_back(uses.writer);
    if ((mode & STARPU_W) != 0) {
      before.insert(before.end(), uses.readers.begin(), uses.readers.end());
      uses = {self, {}};
    } else {
      uses.readers.push_back(self);
    }
  }
  std::erase_if(before, [self](Origin origin) { return origin == no_origin || origin == self; });
  return tasks_.emplace_back(std::move(task));
}

void TaskLog::forget(Handle handle) {
  const std::lock_guard lock(adding_);
  uses_.erase(handle);
}

const char* TaskLog::kept(std::string_view name) {
  // A host may number its tasks, and a trace has room for only so many names.
  constexpr std::size_t most_names = 100;
  constexpr std::size_t longest = 100;
  const std::string shortened(name.substr(0, longest));
  if (names_.size() >= most_names && !names_.contains(shortened)) return "other";
  return names_.insert(shortened).first->c_str();
}

void TaskLog::add_sent(const Tile& tile, int to, Index bytes) {
  const std::lock_guard lock(adding_);
  sent_.push_back({to, uses_[tile.handle()].writer, bytes});
}

void TaskLog::add_received(const Tile& tile, int from) {
  const std::lock_guard lock(adding_);
  received_.push_back({from});
  uses_[tile.handle()] = {-std::ssize(received_), {}};
}

void TaskLog::add_result(const TileSet& matrix, double flops) {
  if (flops <= most_flops_) return;
  most_flops_ = flops;
  shape_ = matrix.shape();
}

void TaskLog::sample_memory() {
  // Small steps would fill the trace, and show nothing.
  constexpr double smallest_change = 0.01;
  const std::unique_lock lock(sampling_, std::try_to_lock);
  for (int node = 0; lock && node < static_cast<int>(starpu_memory_nodes_get_count()); ++node) {
    const double bytes = tile_memory_.bytes_in(node);
    const auto [latest, first] = latest_memory_.try_emplace(node);
    if (!first && std::abs(bytes - latest->second.bytes) <= smallest_change * latest->second.bytes) continue;
    memory_.push_back(latest->second = {starpu_timing_now(), node, bytes});
  }
}

}  // namespace tegula::detail
