#pragma once

// MPI's own waits keep a core busy, which workers need. MPICH's do not even yield it to the awaited rank.

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <thread>

namespace tegula::detail {

/// The pauses grow with the wait, up to a millisecond.
void poll_until(const auto& is_done) {
  using namespace std::chrono_literals;
  for (auto pause = 10us; !is_done(); pause = std::min<decltype(pause)>(pause * 5 / 4, 1ms))
    std::this_thread::sleep_for(pause);
}

/// For ranks that are expected at once.
void yield_until(const auto& is_done) {
  while (!is_done()) std::this_thread::yield();
}

inline bool is_complete(MPI_Request& request) {
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

inline void wait_quietly(MPI_Request& request) {
  poll_until([&] { return is_complete(request); });
}

/// Makes a nonblocking call and waits for it.
void complete(auto call, auto... arguments) {
  MPI_Request request = MPI_REQUEST_NULL;
  call(arguments..., &request);
  yield_until([&] { return is_complete(request); });
}

inline void meet_quietly(MPI_Comm ranks) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(ranks, &request);
  wait_quietly(request);
}

}  // namespace tegula::detail
