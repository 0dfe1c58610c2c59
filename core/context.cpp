#include "tegula/core/context.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>

#include "tegula/core/error.hpp"
#include "tegula/core/units.hpp"

namespace tegula::detail {
namespace {

// Leaves room for workspaces, and for tiles on their way.
constexpr double part_of_memory_for_matrices = 0.95;

}  // namespace

Context::Context(const RuntimeOptions& options)
    : communicator_(options.local),
      plan_(plan_for(options, communicator_)),
      starpu_(machine(), resources(), communicator_) {
  communicator_.together([&] { workers_.emplace(); });
  activity_.emplace();

  // Tiles can have a copy on both sides of the bus, so the two memories do not add up.
  double gpu_bytes = 0;
  const std::vector<MemoryNode>& gpus = workers_->gpu_memories();
  for (const MemoryNode& memory : gpus) gpu_bytes += memory.bytes;
  const auto host_bytes = static_cast<double>(starpu_memory_get_total(STARPU_MAIN_RAM));
  const auto bytes = static_cast<Index>(part_of_memory_for_matrices * std::max(host_bytes, gpu_bytes));
  common_ = {.cpus = communicator_.minimum(resources().cpus),
             .gpus = communicator_.minimum(static_cast<Index>(resources().gpus.size())),
             .bytes = static_cast<double>(communicator_.minimum(bytes)),
             .gpu_bytes = communicator_.minimum(static_cast<Index>(
                 gpus.empty() ? 0 : std::ranges::min(gpus, {}, &MemoryNode::bytes).bytes))};
}

void Context::require_room(double bytes) const {
  const double left = common_.bytes - reserved_bytes_;
  if (bytes <= left) return;
  throw OutOfResources(fmt::format("the matrix does not fit in memory: it needs {}{}, and {} is available",
                                   format_bytes(bytes), communicator_.size() > 1 ? " on a rank" : "",
                                   format_bytes(left)));
}

std::shared_ptr<void> Context::reserve(double bytes) {
  require_room(bytes);
  reserved_bytes_ += bytes;
  return {nullptr, [this, bytes](void* /*unused*/) { reserved_bytes_ -= bytes; }};
}

void Context::return_spare_memory() const {
  malloc_trim(0);
  for (const int gpu : resources().gpus) trim_gpu_pool(gpu);
}

}  // namespace tegula::detail
