#include "core/tasks/activity.hpp"

#include <cblas.h>
#include <starpu.h>

#include <utility>

namespace tegula::detail {
namespace {

// A pending task takes about 2 kB.
constexpr Index most_pending = 100'000;
constexpr Index pending_to_resume = most_pending * 9 / 10;

}  // namespace

Activity::Activity(const HomeProcess& home, bool owns_workers, bool only_tasks_wake)
    : home_(home), owns_workers_(owns_workers), only_tasks_wake_(only_tasks_wake) {
  if (owns_workers_) starpu_pause();
}

Activity::~Activity() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return pending_ == 0; });
  if (owns_workers_) starpu_resume();
}

std::unique_lock<std::mutex> Activity::guard() {
  home_.require();
  return std::unique_lock(mutex_);
}

void Activity::wait_until(const std::function<bool()>& is_met) {
  std::unique_lock lock = guard();
  changed_.wait(lock, is_met);
}

void Activity::announce(const std::function<void()>& change) {
  const std::scoped_lock lock(mutex_);
  change();
  changed_.notify_all();
}

void Activity::wait_until_idle() {
  wait_until([&] { return pending_ == 0; });
}

bool Activity::is_idle() {
  const std::unique_lock lock = guard();
  return pending_ == 0;
}

bool Activity::has_ended(const Progress& progress) {
  const std::unique_lock lock = guard();
  return progress.pending == 0;
}

void Activity::begin(Progress& progress) {
  const std::unique_lock lock = guard();
  ++progress.pending;
  if (pending_++ > 0) return;
  host_blas_threads_ = openblas_get_num_threads();
  openblas_set_num_threads(1);
  is_awake_ = owns_workers_ && !only_tasks_wake_;
  if (is_awake_) starpu_resume();
}

void Activity::wake() {
  if (!only_tasks_wake_) return;
  const std::unique_lock lock = guard();
  if (!std::exchange(is_awake_, true)) starpu_resume();
}

void Activity::end(Progress& progress, const std::exception_ptr& failure) {
  const std::lock_guard lock(mutex_);
  if (!progress.failure) progress.failure = failure;
  if (--pending_ == 0) {
    if (std::exchange(is_awake_, false)) starpu_pause();
    openblas_set_num_threads(host_blas_threads_);
  }
  if (--progress.pending == 0 || pending_ == pending_to_resume) changed_.notify_all();
}

std::exception_ptr Activity::wait(const Progress& progress) {
  std::unique_lock lock = guard();
  changed_.wait(lock, [&] { return progress.pending == 0; });
  return progress.failure;
}

// All ranks begin their messages in one order, so the earliest that is under way can always end.
void Activity::begin_message(Progress& progress, Index bytes, double window) {
  begin(progress);
  std::unique_lock lock = guard();
  message_ended_.wait(lock, [&] {
    return bytes == 0 || message_bytes_ == 0 || static_cast<double>(message_bytes_ + bytes) <= window;
  });
  message_bytes_ += bytes;
}

void Activity::end_message(Progress& progress, Index bytes) {
  {
    const std::unique_lock lock = guard();
    message_bytes_ -= bytes;
    message_ended_.notify_all();
  }
  end(progress);
}

bool Activity::has_room() {
  const std::unique_lock lock = guard();
  return pending_ < most_pending;
}

void Activity::wait_for_room() {
  wait_until([&] { return pending_ <= pending_to_resume; });
}

}  // namespace tegula::detail
