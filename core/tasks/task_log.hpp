#pragma once

#include <starpu.h>

#include <deque>
#include <limits>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/tasks/tile_set.hpp"

namespace tegula::detail {

class TileMemory;

/// What last gave a tile its contents on one rank: a task, by its place in the log; a message, by
/// −1 less its place among those received; or nothing that was logged.
using Origin = Index;
inline constexpr Origin no_origin = std::numeric_limits<Index>::min();

/// Where a task stands in the program.
struct TaskLabel {
  const char* algorithm = "";
  /// The number of the flow, the same on all ranks.
  Index call = 0;
  Index step = 0;
  TilePosition tile;
};

/// Microseconds on StarPU's clock.
struct TaskTimes {
  double submitted = 0;
  double ready = 0;
  double fetching = 0;
  double fetched = 0;
  double started = 0;
  double ended = 0;

  static TaskTimes all_at(double time) { return {time, time, time, time, time, time}; }
};

struct LoggedTask {
  const char* codelet = "";
  TaskLabel label;
  int priority = 0;
  double flops = 0;
  Index entries = 0;
  std::vector<Origin> predecessors;
  /// The worker fills these in.
  int worker = 0;
  TaskTimes times;

  /// From StarPU's profile of a task that has ended.
  void take_times_of(const starpu_task& task);
};

struct LoggedMessage {
  int peer = 0;
  /// For a message that was sent.
  Origin origin = no_origin;
  Index bytes = 0;
};

struct MemorySample {
  double time = 0;
  int node = 0;
  double bytes = 0;
};

/// What one rank submits while a trace is being recorded. It derives predecessors from the order and the
/// access modes, as StarPU does.
class TaskLog {
 public:
  explicit TaskLog(const TileMemory& memory) : tile_memory_(memory) {}

  /// The result stays where it is while the log grows.
  LoggedTask& add_task(LoggedTask task, std::span<const starpu_data_descr> operands);
  /// A new handle may have the address of an old one.
  void forget(Handle handle);
  /// A host's name for a task, as a copy that lasts as long as the log.
  const char* kept(std::string_view name);
  void add_sent(const Tile& tile, int to, Index bytes);
  void add_received(const Tile& tile, int from);
  /// Keeps the shape of the matrix that the task with the most flops writes.
  void add_result(const TileSet& matrix, double flops);
  /// The calls are a solver's, which waits for its own checks.
  void add_method(const std::string& name) { method_ = name; }
  /// Any thread may call this, as often as it likes.
  void sample_memory();

  [[nodiscard]] const std::deque<LoggedTask>& tasks() const { return tasks_; }
  /// Two ranks list the messages between them in the same order.
  [[nodiscard]] const std::vector<LoggedMessage>& sent() const { return sent_; }
  [[nodiscard]] const std::vector<LoggedMessage>& received() const { return received_; }
  [[nodiscard]] const std::vector<MemorySample>& memory() const { return memory_; }
  [[nodiscard]] const MatrixShape& shape() const { return shape_; }
  [[nodiscard]] const std::string& method() const { return method_; }

 private:
  struct Uses {
    Origin writer = no_origin;
    std::vector<Origin> readers;
  };

  const TileMemory& tile_memory_;
  MatrixShape shape_;
  double most_flops_ = 0;
  std::string method_;
  /// The host's tasks come from any thread.
  std::mutex adding_;
  std::deque<LoggedTask> tasks_;
  std::vector<LoggedMessage> sent_;
  std::vector<LoggedMessage> received_;
  std::unordered_map<Handle, Uses> uses_;
  std::set<std::string> names_;
  std::mutex sampling_;
  std::vector<MemorySample> memory_;
  std::unordered_map<int, MemorySample> latest_memory_;
};

}  // namespace tegula::detail
