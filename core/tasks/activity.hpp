#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>

#include "core/runtime/forks.hpp"
#include "tegula/types.hpp"

namespace tegula::detail {

/// How one call's tasks and messages stand on this rank. Activity guards it.
struct Progress {
  Index pending = 0;
  std::exception_ptr failure;
};

/// Counts unfinished work. While there is some, workers run and the BLAS has one thread; while there is
/// none, workers sleep and the BLAS has the threads that the host program gave it.
class Activity {
 public:
  /// It lets only workers of our own sleep. If `only_tasks_wake`, they sleep on until `wake`.
  Activity(const HomeProcess& home, bool owns_workers, bool only_tasks_wake);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  /// Waits for all work, and leaves the workers awake so that StarPU can stop them.
  ~Activity();

  [[nodiscard]] const HomeProcess& home() const { return home_; }

  void begin(Progress& progress);
  /// While work is pending.
  void wake();
  void end(Progress& progress, const std::exception_ptr& failure = nullptr);
  /// Returns the first failure among the work.
  std::exception_ptr wait(const Progress& progress);
  bool has_ended(const Progress& progress);
  bool is_idle();
  void wait_until_idle();
  /// Asks at the end of each call and after each announcement. Both functions run under the guard.
  void wait_until(const std::function<bool()>& is_met);
  void announce(const std::function<void()>& change);
  /// Submission is held up while so much is pending that its bookkeeping would take real memory.
  bool has_room();
  void wait_for_room();
  /// These count a message as work. It waits to begin until it and those under way are within the window.
  void begin_message(Progress& progress, Index bytes, double window);
  void end_message(Progress& progress, Index bytes);

 private:
  [[nodiscard]] std::unique_lock<std::mutex> guard();

  const HomeProcess& home_;
  bool owns_workers_;
  bool only_tasks_wake_;
  bool is_awake_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable message_ended_;
  Index pending_ = 0;
  Index message_bytes_ = 0;
  int host_blas_threads_ = 1;
};

/// Keeps the workers awake during a StarPU call that waits for them.
class KeepAwake {
 public:
  explicit KeepAwake(Activity& activity) : activity_(activity) { activity_.begin(progress_); }
  KeepAwake(const KeepAwake&) = delete;
  KeepAwake& operator=(const KeepAwake&) = delete;
  ~KeepAwake() { activity_.end(progress_); }

 private:
  Activity& activity_;
  Progress progress_;
};

}  // namespace tegula::detail
