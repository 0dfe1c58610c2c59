#pragma once

// What we need of StarPU-MPI, which runs only on several ranks.

#include "core/machine/resources.hpp"
#include "core/mpi/communicator.hpp"
#include "core/tasks/tile_set.hpp"

namespace tegula::detail {

void start_tile_messages(const Communicator& ranks, const Resources& resources);
void stop_tile_messages(const Communicator& ranks);

/// One tile's way to or from another rank. StarPU calls `passed(argument)` at its end.
struct TileMessage {
  Handle tile;
  int other_rank;
  Index tag;
  int priority;
  void (*passed)(void*);
  void* argument;
};

/// Unless it may be early, it leaves only once its receiver has asked for it.
void send_tile(const Communicator& ranks, const TileMessage& message, bool may_be_early);
void receive_tile(const Communicator& ranks, const TileMessage& message);

}  // namespace tegula::detail
