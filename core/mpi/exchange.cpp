#include "core/mpi/exchange.hpp"

#include <starpu.h>

#include <algorithm>

#include "core/mpi/tile_messages.hpp"

namespace tegula::detail {
namespace {

// Beside its task's 2 kB, such a one is not worth counting to the end.
constexpr Index small_message = 16384;

struct Message {
  Activity& activity;
  std::shared_ptr<Progress> progress;
  Index bytes;
  Handle tile;
};

Message* begin_message(Context& context, const std::shared_ptr<Progress>& progress, const Tile& tile,
                       Index bytes) {
  context.activity().begin_message(*progress, bytes, context.window());
  return new Message{context.activity(), progress, bytes, tile.handle()};
}

void message_passed(void* message) {
  const std::unique_ptr<Message> done(static_cast<Message*>(message));
  done->activity.end_message(*done->progress, done->bytes);
}

void copy_outlived_its_tasks(void* message) {
  starpu_data_release_on_node(static_cast<Message*>(message)->tile, STARPU_ACQUIRE_NO_NODE);
  message_passed(message);
}

}  // namespace

void Exchange::before(const Operand& operand) const {
  const int owner = operand.owner();
  if (owner == executor_ || !operand.reads()) return;
  std::vector<int>& holders = operand.set->copies_[operand.position];
  if (std::ranges::count(holders, executor_) > 0) return;
  holders.push_back(executor_);
  pass(operand, owner, executor_);
}

void Exchange::after(const Operand& operand) const {
  if (!operand.writes()) return;
  if (const int owner = operand.owner(); owner != executor_) pass(operand, executor_, owner);
  forget_copies(context_, progress_, operand);
}

void Exchange::forget_copies(Context& context, const std::shared_ptr<Progress>& progress, const Tile& tile) {
  Handle handle = context.communicator().size() == 1 ? nullptr : tile.handle();
  if (handle == nullptr) return;
  const bool was_passed = tile.set->copies_.erase(tile.position) > 0;
  if (tile.owner() == context.communicator().rank()) return;
  // Urgent tasks run far ahead of the others, for which the copies of many steps would pile up.
  if (was_passed && (tile.bytes() > small_message || context.common().capped))
    starpu_data_acquire_on_node_cb(handle, STARPU_ACQUIRE_NO_NODE, STARPU_W, copy_outlived_its_tasks,
                                   begin_message(context, progress, tile, tile.bytes()));
  starpu_data_invalidate_submit(handle);
}

void Exchange::pass(const Tile& tile, int from, int to) const {
  const Communicator& ranks = context_.communicator();
  if (ranks.rank() != from && ranks.rank() != to) return;
  const bool capped = context_.common().capped;
  // A tile that is being sent takes no more memory, but cannot make way.
  Message* message =
      begin_message(context_, progress_, tile, ranks.rank() == to || capped ? tile.bytes() : 0);
  Handle handle = tile.handle();
  TaskLog* log = context_.log();
  if (ranks.rank() == from) {
    if (log != nullptr) log->add_sent(tile, to, tile.bytes());
    context_.sent_bytes() += tile.bytes();
    // A tile that came before its receiver had made room would get a buffer outside the window. With an MPI
    // that reaches GPUs, StarPU 1.4.7 would also crash, by a memcpy from there to a GPU.
    const bool may_be_early = tile.bytes() <= small_message && !capped && !context_.common().any_has_gpus;
    send_tile(ranks, {handle, to, tile.tag(), priority_, message_passed, message}, may_be_early);
  } else {
    if (log != nullptr) log->add_received(tile, from);
    receive_tile(ranks, {handle, from, tile.tag(), priority_, message_passed, message});
  }
}

}  // namespace tegula::detail
