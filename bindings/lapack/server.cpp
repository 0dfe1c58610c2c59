// The runtime of a program that does not know of it.

#include <starpu.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <mutex>

#include "bindings/lapack/routines.hpp"
#include "core/base/internals.hpp"
#include "core/base/polling.hpp"
#include "core/runtime/context.hpp"

namespace tegula::detail {
namespace {

// A child of this process has the runtime's memory, but none of its threads.
std::atomic<pid_t> serving_process = 0;
std::once_flag first_call;
// Null if it could not start.
Runtime* hidden_runtime = nullptr;
std::atomic<bool> is_exiting = false;
std::atomic<int> calls_under_way = 0;
thread_local bool is_in_call = false;

bool is_serving_process() {
  pid_t first = 0;
  return serving_process.compare_exchange_strong(first, getpid()) || first == getpid();
}

// Workers must stop before CUDA does, whose handlers are older than this one.
void stop_serving() {
  is_exiting = true;
  // A signal's handler may have called exit.
  if (!is_serving_process() || is_in_call || starpu_worker_get_id() >= 0) return;
  poll_until([] { return calls_under_way == 0; });
  delete hidden_runtime;
}

void start_serving() {
  try {
    hidden_runtime = new Runtime({.local = true});
    std::atexit(stop_serving);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tegula: the system's LAPACK answers all calls: %s\n", error.what());
  }
}

int try_call(const LapackCall& call) {
  bool has_written = false;
  try {
    return run_routine(*hidden_runtime, call, has_written);
  } catch (const std::exception& error) {
    if (!has_written) return declined;
    // LAPACK has no `info` for this, and the matrix is gone.
    std::fprintf(stderr, "tegula: a LAPACK call failed while it wrote its results: %s\n", error.what());
    std::abort();
  }
}

// The program does not know that we keep memory for later calls, and may need it.
void return_memory() {
  try {
    if (calls_under_way == 1) Internals::context(*hidden_runtime)->return_idle_memory();
  } catch (const Error&) {
    // A GPU that has failed has nothing to return.
  }
}

int serve_call(const LapackCall& call) {
  std::call_once(first_call, start_serving);
  if (hidden_runtime == nullptr) return declined;
  const int info = try_call(call);
  return_memory();
  return info;
}

}  // namespace

int tegula_detail_serve_lapack(const LapackCall* call) noexcept {
  // A worker's call is a codelet's, on a tile, and so is one within a call.
  if (!is_serving_process() || is_in_call || starpu_worker_get_id() >= 0) return declined;
  ++calls_under_way;
  is_in_call = true;
  const int info = is_exiting ? declined : serve_call(*call);
  is_in_call = false;
  --calls_under_way;
  return info;
}

}  // namespace tegula::detail
