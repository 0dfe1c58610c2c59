#include "tegula/core/activity.hpp"

#include <cblas.h>
#include <starpu.h>

namespace tegula::detail {
namespace {

// A pending task takes about 2 kB.
constexpr Index most_pending = 100'000;
constexpr Index pending_to_resume = most_pending * 9 / 10;

}  // namespace

Activity::Activity() {
  // An OpenMP build of OpenBLAS keeps the count per thread.
  const int threads = openblas_get_num_threads();
  starpu_execute_on_each_worker([](void* /*unused*/) { openblas_set_num_threads(1); }, nullptr, STARPU_CPU);
  openblas_set_num_threads(threads);
  starpu_pause();
}

Activity::~Activity() {
  wait_until_idle();
  starpu_resume();
}

void Activity::wait_until_idle() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return pending_ == 0; });
}

void Activity::begin(Progress& progress) {
  const std::lock_guard lock(mutex_);
  ++progress.pending;
  if (pending_++ > 0) return;
  host_blas_threads_ = openblas_get_num_threads();
  openblas_set_num_threads(1);
  starpu_resume();
}

void Activity::end(Progress& progress, const std::exception_ptr& failure) {
  const std::lock_guard lock(mutex_);
  if (!progress.failure) progress.failure = failure;
  if (--pending_ == 0) {
    starpu_pause();
    openblas_set_num_threads(host_blas_threads_);
  }
  if (--progress.pending == 0 || pending_ == pending_to_resume) changed_.notify_all();
}

std::exception_ptr Activity::wait(const Progress& progress) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return progress.pending == 0; });
  return progress.failure;
}

// All ranks begin their messages in one order, so the earliest that is under way can always end.
void Activity::begin_message(Progress& progress, Index bytes, double window) {
  begin(progress);
  std::unique_lock lock(mutex_);
  message_ended_.wait(lock, [&] {
    return bytes == 0 || message_bytes_ == 0 || static_cast<double>(message_bytes_ + bytes) <= window;
  });
  message_bytes_ += bytes;
}

void Activity::end_message(Progress& progress, Index bytes) {
  {
    const std::lock_guard lock(mutex_);
    message_bytes_ -= bytes;
    message_ended_.notify_all();
  }
  end(progress);
}

void Activity::wait_for_room() {
  std::unique_lock lock(mutex_);
  if (pending_ >= most_pending) changed_.wait(lock, [&] { return pending_ <= pending_to_resume; });
}

}  // namespace tegula::detail
