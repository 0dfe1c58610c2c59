#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "core/machine/resources.hpp"
#include "core/memory/memory_budget.hpp"
#include "core/mpi/communicator.hpp"
#include "core/runtime/forks.hpp"
#include "core/runtime/starpu_instance.hpp"
#include "core/tasks/activity.hpp"
#include "core/tasks/callbacks.hpp"
#include "core/tasks/workers.hpp"
#include "core/tuning/tuning.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {

/// A running runtime. Matrices and futures share it, so they may be destroyed in any order.
class Context {
 public:
  explicit Context(const RuntimeOptions& options);

  [[nodiscard]] const HomeProcess& home() const { return home_; }
  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  [[nodiscard]] const Machine& machine() const { return plan_.machine; }
  [[nodiscard]] const Resources& resources() const { return plan_.resources; }
  [[nodiscard]] const Common& common() const { return common_; }
  [[nodiscard]] Tuning tuning() const { return Tuning(common_); }
  StarpuInstance& starpu() { return starpu_; }
  Workers& workers() { return *workers_; }
  Activity& activity() { return *activity_; }
  Callbacks& callbacks() { return *callbacks_; }

  /// Threads take turns to submit, and to reach what matrices and calls know of each other. Nobody waits for
  /// long work in a turn.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> take_turn() {
    home_.require();
    return std::unique_lock(turns_);
  }
  /// Runs `work` in a turn, when no task is pending.
  void when_idle(const std::function<void()>& work);
  /// Throws InvalidInput unless StarPU is the host's. Our own sleeps while we have no tasks for it.
  void require_attached() const;

  /// In tiles, to other ranks.
  Index& sent_bytes() { return sent_bytes_; }

  Index next_call() { return calls_++; }

  /// Null unless a trace is being recorded.
  [[nodiscard]] TaskLog* log() const { return log_; }
  /// For those who must not wait for a turn: while this is held, the log stays as it is.
  [[nodiscard]] std::unique_lock<std::mutex> hold_log() { return std::unique_lock(log_holder_); }
  /// Only when idle.
  void set_log(TaskLog* log);

  /// Throws OutOfResources if a task with this much in its tiles is more than the caps allow.
  void require_room_for_task(double bytes) const;
  /// The most bytes of other ranks' tiles that may be on their way here, or waiting for their last tasks.
  /// Beyond that, submission waits.
  [[nodiscard]] double window() const;
  [[nodiscard]] MemoryBudget& budget() const { return *budget_; }
  /// Frees what tasks have left in the heaps of cores and GPUs.
  void return_spare_memory() const;
  /// Frees the buffers that are kept for later tiles too.
  void return_idle_memory();

 private:
  [[nodiscard]] Common find_common() const;

  HomeProcess home_;
  Communicator communicator_;
  Plan plan_;
  Common common_;
  std::recursive_mutex turns_;
  std::mutex log_holder_;
  Index calls_ = 0;
  Index sent_bytes_ = 0;
  TaskLog* log_ = nullptr;
  bool host_profiles_ = false;
  StarpuInstance starpu_;
  std::optional<Workers> workers_;
  std::unique_ptr<MemoryBudget> budget_;
  std::optional<Activity> activity_;
  std::optional<Callbacks> callbacks_;
};

}  // namespace tegula::detail
