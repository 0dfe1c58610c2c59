#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tegula/types.hpp"

namespace tegula::detail {

/// From the start of the recording, on rank 0's clock.
using Nanoseconds = std::int64_t;
/// A place in one of the trace's lists.
using Place = std::uint32_t;

inline double seconds(Nanoseconds time) { return static_cast<double>(time) / 1e9; }

enum class WorkerKind { cpu, cuda };
inline constexpr int worker_kinds = 2;

inline const char* name_of(WorkerKind kind) { return kind == WorkerKind::cpu ? "cpu" : "cuda"; }

struct TraceWorker {
  int rank = 0;
  /// Unique within the rank.
  int id = 0;
  WorkerKind kind = WorkerKind::cpu;
  std::string name;
  /// For a stream: the same for all streams on its card, in any rank.
  std::string device;
};

struct TraceTask {
  /// Places in `names`, and in `workers`.
  Place codelet = 0;
  Place algorithm = 0;
  Place worker = 0;
  int priority = 0;
  Index call = 0;
  Index step = 0;
  Index row = 0;
  Index column = 0;
  double flops = 0;
  /// In all its operands.
  Index entries = 0;
  Nanoseconds submitted = 0;
  Nanoseconds ready = 0;
  Nanoseconds fetching = 0;
  Nanoseconds fetched = 0;
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  /// Its run of `predecessors`.
  std::size_t first_predecessor = 0;
  std::size_t predecessor_count = 0;

  [[nodiscard]] Nanoseconds duration() const { return end - start; }
};

/// Between two memories of one rank.
struct TraceTransfer {
  int rank = 0;
  std::string from;
  std::string to;
  Index bytes = 0;
};

struct TraceTraffic {
  int from = 0;
  int to = 0;
  Index messages = 0;
  Index bytes = 0;
};

struct TraceMemory {
  int rank = 0;
  std::string name;
  std::vector<std::pair<Nanoseconds, double>> bytes;
};

using Facts = std::vector<std::pair<std::string, std::string>>;

/// A recorded run. docs/reference/trace-format.md describes its file.
struct Trace {
  /// The machine and the settings of each rank.
  std::vector<Facts> ranks;
  std::vector<TraceWorker> workers;
  std::vector<std::string> names;
  std::deque<TraceTask> tasks;
  std::vector<Place> predecessors;
  std::vector<TraceTransfer> transfers;
  std::vector<TraceTraffic> traffic;
  std::vector<TraceMemory> memories;

  [[nodiscard]] std::span<const Place> before(const TraceTask& task) const {
    return std::span(predecessors).subspan(task.first_predecessor, task.predecessor_count);
  }
  [[nodiscard]] const TraceWorker& worker_of(const TraceTask& task) const { return workers[task.worker]; }
  /// One of rank 0.
  [[nodiscard]] std::optional<std::string> fact(std::string_view key) const {
    for (const auto& [name, value] : ranks.empty() ? Facts{} : ranks[0]) {
      if (name == key) return value;
    }
    return std::nullopt;
  }
  [[nodiscard]] Place task_count() const { return static_cast<Place>(tasks.size()); }
};

/// Gives each distinct name one place in a list.
class NameIndex {
 public:
  Place place_in(std::vector<std::string>& names, std::string_view name) {
    const auto found = places_.find(name);
    if (found != places_.end()) return found->second;
    names.emplace_back(name);
    return places_[names.back()] = static_cast<Place>(names.size() - 1);
  }

 private:
  std::map<std::string, Place, std::less<>> places_;
};

}  // namespace tegula::detail
