#include "core/tasks/callbacks.hpp"

#include <algorithm>

namespace tegula::detail {

void Callbacks::add(const std::shared_ptr<Callback>& callback, std::vector<std::shared_ptr<Progress>> work) {
  bool too_late = false;
  activity_.home().require();
  activity_.announce([&] {
    too_late = finishing_;
    if (too_late) return;
    if (has_thread_ && !thread_.joinable()) thread_ = std::thread([this] { serve(); });
    while (!waiting_.empty() && waiting_.front().callback->has_run()) waiting_.pop_front();
    waiting_.push_back({callback, std::move(work)});
  });
  if (too_late) callback->run();
}

void Callbacks::finish() {
  activity_.announce([&] { finishing_ = true; });
  if (thread_.joinable()) thread_.join();
  for (const Entry& entry : std::exchange(waiting_, {})) entry.callback->run();
}

void Callbacks::serve() {
  const auto is_due = [](Entry& entry) {
    while (!entry.work.empty() && entry.work.back()->pending == 0) entry.work.pop_back();
    return entry.work.empty();
  };
  for (std::list<Entry> due;; due.clear()) {
    activity_.wait_until([&] {
      if (const auto first = std::ranges::find_if(waiting_, is_due); first != waiting_.end())
        due.splice(due.end(), waiting_, first);
      return !due.empty() || (finishing_ && waiting_.empty());
    });
    if (due.empty()) return;
    due.front().callback->run();
  }
}

}  // namespace tegula::detail
