#pragma once

#include <memory>

#include "core/runtime/context.hpp"
#include "core/tasks/tile_set.hpp"

namespace tegula::detail {

/// The messages around one task. They count as work of its flow, which starpu_mpi_task_insert would not tell
/// us.
class Exchange {
 public:
  Exchange(Context& context, const std::shared_ptr<Progress>& progress, int executor, int priority)
      : context_(context), progress_(progress), executor_(executor), priority_(priority) {}

  /// On the owner and the executor: brings what the task reads, unless the executor has it already.
  void before(const Operand& operand) const;
  /// On every rank: returns a written tile to its owner, and drops the copies that it outdates.
  void after(const Operand& operand) const;

  /// Drops the copies that ranks other than the owner have.
  static void forget_copies(Context& context, const std::shared_ptr<Progress>& progress, const Tile& tile);

 private:
  void pass(const Tile& tile, int from, int to) const;

  Context& context_;
  const std::shared_ptr<Progress>& progress_;
  int executor_;
  int priority_;
};

}  // namespace tegula::detail
