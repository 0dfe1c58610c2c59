#pragma once

// MPI's own waits keep a core busy, which workers need. MPICH's do not even yield it to the awaited rank.

#include <mpi.h>

#include "core/base/polling.hpp"

namespace tegula::detail {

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
