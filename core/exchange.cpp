#include "tegula/core/exchange.hpp"

#include <starpu_mpi.h>

#include <cmath>

namespace tegula::detail {
namespace {

struct Message {
  Activity& activity;
  std::shared_ptr<Progress> progress;
  Index bytes;
};

void message_passed(void* message) {
  const std::unique_ptr<Message> done(static_cast<Message*>(message));
  done->activity.end_message(*done->progress, done->bytes);
}

}  // namespace

void Exchange::before(const Operand& operand) const {
  const int owner = operand.owner();
  if (owner == executor_ || !operand.reads()) return;
  const int known = context_.communicator().rank() == owner
                        ? starpu_mpi_cached_send_set(operand.handle(), executor_)
                        : starpu_mpi_cached_receive_set(operand.handle());
  if (known == 0) pass(operand, owner, executor_);
}

void Exchange::after(const Operand& operand) const {
  if (!operand.writes()) return;
  if (const int owner = operand.owner(); owner != executor_) pass(operand, executor_, owner);
  forget_copies(context_, operand);
}

void Exchange::forget_copies(Context& context, const Tile& tile) {
  if (context.communicator().size() == 1) return;
  if (Handle handle = tile.handle()) starpu_mpi_cache_flush(context.communicator().tile_channel(), handle);
}

void Exchange::pass(const Tile& tile, int from, int to) const {
  const Communicator& ranks = context_.communicator();
  if (ranks.rank() != from && ranks.rank() != to) return;
  auto* message = new Message{context_.activity(), progress_, tile.bytes()};
  const double window = context_.common().message_bytes;
  context_.activity().begin_message(*progress_, tile.bytes(), window);
  Handle handle = tile.handle();
  TaskLog* log = context_.log();
  if (ranks.rank() == from) {
    if (log != nullptr) log->add_sent(tile, to, tile.bytes());
    context_.sent_bytes() += tile.bytes();
    // A tile that came before its receiver had made room would get a buffer outside the window.
    const auto send = std::isinf(window) ? starpu_mpi_isend_detached_prio : starpu_mpi_issend_detached_prio;
    send(handle, to, tile.tag(), priority_, ranks.tile_channel(), message_passed, message);
  } else {
    if (log != nullptr) log->add_received(tile, from);
    starpu_mpi_irecv_detached_prio(handle, from, tile.tag(), priority_, ranks.tile_channel(), message_passed,
                                   message);
  }
}

}  // namespace tegula::detail
