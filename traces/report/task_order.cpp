#include "traces/report/task_order.hpp"

#include <limits>

namespace tegula::detail {

std::optional<Place> sort_after_predecessors(Trace& trace) {
  constexpr Place unseen = std::numeric_limits<Place>::max();
  constexpr Place open = unseen - 1;
  std::vector<Place> new_places(trace.task_count(), unseen);
  std::deque<TraceTask> sorted;
  // Depth first, with a stack of our own, since a chain may be millions of tasks long.
  std::vector<std::pair<Place, std::size_t>> stack;
  for (Place root = 0; root < trace.task_count(); ++root) {
    if (new_places[root] == unseen) stack.emplace_back(root, 0);
    while (!stack.empty()) {
      auto& [task, visited] = stack.back();
      new_places[task] = open;
      const auto before = trace.before(trace.tasks[task]);
      if (visited == before.size()) {
        new_places[task] = static_cast<Place>(sorted.size());
        sorted.push_back(trace.tasks[task]);
        stack.pop_back();
        continue;
      }
      const Place next = before[visited++];
      if (new_places[next] == open) return next;
      if (new_places[next] == unseen) stack.emplace_back(next, 0);
    }
  }
  trace.tasks = std::move(sorted);
  for (Place& predecessor : trace.predecessors) predecessor = new_places[predecessor];
  return std::nullopt;
}

}  // namespace tegula::detail
