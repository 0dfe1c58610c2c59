#pragma once

#include <mpi.h>

#include "core/mpi/communicator.hpp"

namespace tegula::detail {

struct Communicator::Channels {
  std::shared_ptr<void> keeps_mpi;
  MPI_Comm collectives = MPI_COMM_NULL;
  /// For StarPU's messages. It is apart from ours since StarPU changes its error handler.
  MPI_Comm tiles = MPI_COMM_NULL;
  bool keeps_tiles = false;
};

}  // namespace tegula::detail
