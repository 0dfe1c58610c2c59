#include "tegula/core/task_log.hpp"

#include <starpu.h>

#include <algorithm>

namespace tegula::detail {

LoggedTask& TaskLog::add_task(LoggedTask task, std::span<const Operand> operands) {
  const Origin self = std::ssize(tasks_);
  std::vector<Origin>& before = task.predecessors;
  for (const Operand& operand : operands) {
    Uses& uses = uses_by_tag_[operand.tag()];
    before.push_back(uses.writer);
    if (operand.writes()) {
      before.insert(before.end(), uses.readers.begin(), uses.readers.end());
      uses = {self, {}};
    } else {
      uses.readers.push_back(self);
    }
  }
  std::erase_if(before, [self](Origin origin) { return origin == no_origin || origin == self; });
  return tasks_.emplace_back(std::move(task));
}

void TaskLog::add_sent(const Tile& tile, int to, Index bytes) {
  sent_.push_back({to, uses_by_tag_[tile.tag()].writer, bytes});
}

void TaskLog::add_received(const Tile& tile, int from) {
  received_.push_back({from});
  uses_by_tag_[tile.tag()] = {-std::ssize(received_), {}};
}

void TaskLog::sample_memory() {
  // Small steps would fill the trace, and show nothing.
  constexpr double smallest_change = 0.01;
  const std::unique_lock lock(sampling_, std::try_to_lock);
  for (int node = 0; lock && node < static_cast<int>(starpu_memory_nodes_get_count()); ++node) {
    const auto bytes = static_cast<double>(starpu_memory_get_used(node));
    const auto [latest, first] = latest_memory_.try_emplace(node);
    if (!first && std::abs(bytes - latest->second.bytes) <= smallest_change * latest->second.bytes) continue;
    memory_.push_back(latest->second = {starpu_timing_now(), node, bytes});
  }
}

}  // namespace tegula::detail
