#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "core/tasks/activity.hpp"

namespace tegula::detail {

/// It runs once, on the thread that asks first. Others wait for that.
class Callback {
 public:
  explicit Callback(std::function<void()> body) : body_(std::move(body)) {}

  void run() {
    std::call_once(once_, [&] { std::exchange(body_, nullptr)(); });
    has_run_ = true;
  }
  [[nodiscard]] bool has_run() const { return has_run_; }

 private:
  std::function<void()> body_;
  std::once_flag once_;
  std::atomic<bool> has_run_ = false;
};

/// The callbacks of futures. Workers cannot run them, since they may wait for tasks.
class Callbacks {
 public:
  /// Several ranks must make their calls in one order, so they get no thread.
  Callbacks(Activity& activity, bool has_thread) : activity_(activity), has_thread_(has_thread) {}

  /// It is due when the work has ended.
  void add(const std::shared_ptr<Callback>& callback, std::vector<std::shared_ptr<Progress>> work);
  /// Returns when all have run. From then on, `add` runs them itself.
  void finish();

 private:
  struct Entry {
    std::shared_ptr<Callback> callback;
    std::vector<std::shared_ptr<Progress>> work;
  };

  void serve();

  Activity& activity_;
  bool has_thread_;
  // The activity guards the rest.
  std::list<Entry> waiting_;
  bool finishing_ = false;
  std::thread thread_;
};

}  // namespace tegula::detail
