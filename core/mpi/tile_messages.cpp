#include "core/mpi/tile_messages.hpp"

#include <starpu_mpi.h>

#include "core/machine/environment.hpp"
#include "core/mpi/channels.hpp"

namespace tegula::detail {

void start_tile_messages(const Communicator& ranks, const Resources& resources) {
  if (resources.attached) {
    starpu_mpi_comm_register(ranks.channels().tiles);
    return;
  }
  ScopedEnvironment environment;
  environment.suggest("STARPU_MPI_NOBIND", "1");
  // Our patch's: the MPI thread has no core of its own.
  if (resources.crowded && resources.gpus.empty()) environment.suggest("STARPU_MPI_NAP", "150");
  starpu_mpi_init_comm(nullptr, nullptr, 0, ranks.channels().tiles);
}

void stop_tile_messages(const Communicator& ranks) { starpu_mpi_shutdown_comm(ranks.channels().tiles); }

void send_tile(const Communicator& ranks, const TileMessage& message, bool may_be_early) {
  const auto send = may_be_early ? starpu_mpi_isend_detached_prio : starpu_mpi_issend_detached_prio;
  send(message.tile, message.other_rank, message.tag, message.priority, ranks.channels().tiles,
       message.passed, message.argument);
}

void receive_tile(const Communicator& ranks, const TileMessage& message) {
  starpu_mpi_irecv_detached_prio(message.tile, message.other_rank, message.tag, message.priority,
                                 ranks.channels().tiles, message.passed, message.argument);
}

}  // namespace tegula::detail
