#include "core/runtime/forks.hpp"

#include <pthread.h>

#include <atomic>

#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

std::atomic<bool> has_workers = false;
bool were_workers_lost = false;

}  // namespace

void note_for_forks(bool is_running) {
  [[maybe_unused]] static const int once =
      pthread_atfork(nullptr, nullptr, [] { were_workers_lost = has_workers; });
  has_workers = is_running;
}

bool has_lost_workers() { return were_workers_lost; }

void require_workers() {
  if (!were_workers_lost) return;
  throw InvalidInput(
      "this process was forked from one with a running runtime, and has none of its workers; fork before the "
      "runtime starts or after it has ended");
}

}  // namespace tegula::detail
