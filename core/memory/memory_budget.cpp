#include "core/memory/memory_budget.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <cmath>

#include "tegula/text.hpp"

namespace tegula::detail {
namespace {

// Leaves room for workspaces, and for tiles on their way.
constexpr double part_of_memory_for_matrices = 0.95;
// In a small memory those tiles weigh more.
constexpr double part_of_capped_memory = 0.75;
// The rest is for the vendor's workspaces, and for the program around us.
constexpr double usable_part_of_gpu = 0.9;
// A heap arena and OpenBLAS's buffer, which a worker maps when it first needs them.
constexpr double address_space_per_core = 200e6;

double bytes_used_in(int node) { return static_cast<double>(starpu_memory_get_used(node)); }

}  // namespace

MemoryBudget::MemoryBudget(const Communicator& ranks, const Resources& resources,
                           const std::vector<MemoryNode>& gpus, TileMemory& memory)
    : ranks_(ranks),
      resources_(resources),
      gpus_(gpus),
      memory_(memory),
      is_capped_(ranks.any(resources.capped)) {
  measure();
  bytes_at_start_ = bytes_;
}

double MemoryBudget::smallest_gpu() const {
  const auto limit = [&](const MemoryNode& gpu) { return limit_of(gpu.id); };
  return gpus_.empty() ? 0 : limit(std::ranges::min(gpus_, {}, limit));
}

// StarPU's own is a cap of the user's or the host program's, or else all that there is.
void MemoryBudget::set_limit(int node, double measured) {
  const auto fixed = static_cast<double>(starpu_memory_get_total(node));
  limits_.at(node) = std::max(0.0, fixed > 0 ? std::min(fixed, measured) : measured);
  memory_.set_limit(node, measured);
}

// A memory has room for what is free in it, and for what our tiles have there.
void MemoryBudget::measure() {
  const double on_host = bytes_used_in(STARPU_MAIN_RAM);
  // Ranks that share a memory fill it at different times, but their shares are even.
  std::array sums{on_host, gpus_.empty() ? 0 : bytes_used_in(gpus_[0].id)};
  ranks_.sum(sums);
  const auto share = [&](double free, int sharers, double own, double sum) {
    return sharers == 1 ? free + own : free / sharers + sum / ranks_.size();
  };
  ranks_.together([&] {
    set_limit(STARPU_MAIN_RAM,
              std::min(share(free_host_bytes(), resources_.ranks_on_node, on_host, sums[0]),
                       address_space_left() + on_host - resources_.cpus * address_space_per_core));
    for (const MemoryNode& gpu : gpus_) {
      set_limit(gpu.id, usable_part_of_gpu * share(free_gpu_bytes(gpu.location.gpu), resources_.ranks_per_gpu,
                                                   bytes_used_in(gpu.id), sums[1]));
    }
  });
  // A tile can have a copy in each memory, so they do not add up, not even those of several GPUs. StarPU
  // evicts the host's copies only to disk, so a capped host would fill up, however much room a GPU has.
  const double largest =
      std::max({limit_of(STARPU_MAIN_RAM), is_capped_ ? 0 : smallest_gpu(), resources_.scratch_bytes});
  std::array least{-largest, gpus_.empty() ? -HUGE_VAL : -smallest_gpu()};
  ranks_.maximum(least);
  bytes_ = (is_capped_ ? part_of_capped_memory : part_of_memory_for_matrices) * -least[0];
  on_a_gpu_ = -least[1];
  asked_since_measured_ = 0;
  since_measured_ = {};
}

// It takes about 0.2 ms, and makes ranks wait for each other. Their clocks would not agree on when it is due.
void MemoryBudget::measure_for(const MemoryNeed& need) {
  constexpr double many_bytes = 64e6;
  constexpr double long_time = 0.02;
  asked_since_measured_ += std::max(need.bytes, need.in_tiles);
  if (asked_since_measured_ > many_bytes && (ranks_.size() > 1 || since_measured_.seconds() > long_time))
    measure();
  if (has_room(need.bytes) && need.on_a_gpu <= on_a_gpu_) return;
  malloc_trim(0);
  measure();
}

void MemoryBudget::require_within(double total, double bytes) const {
  const double left = std::max(0.0, total - reserved_);
  if (bytes <= left) return;
  throw DoesNotFit(
      fmt::format("the matrix does not fit in memory: it needs {}{}, and {} is available{}{}",
                  format_bytes(bytes), ranks_.size() > 1 ? " on a rank" : "", format_bytes(left),
                  reserved_ > left
                      ? fmt::format(" beside the {} that its other parts and other matrices take",
                                    format_bytes(reserved_))
                      : "",
                  resources_.capped && !resources_.scratch ? "; a scratch folder would add room" : ""),
      bytes / left);
}

void MemoryBudget::require_room(double bytes) {
  // Memory may have been freed since it was last measured.
  if (ranks_.size() > 1) return require_within(std::max(bytes_at_start_, bytes_.load()), bytes);
  const std::lock_guard lock(measuring_);
  measure_for({bytes});
  require_within(bytes_, bytes);
}

std::shared_ptr<void> MemoryBudget::reserve(const MemoryNeed& need) {
  const std::lock_guard lock(measuring_);
  measure_for(need);
  require_within(bytes_, need.bytes);
  if (need.on_a_gpu > on_a_gpu_) {
    throw OutOfResources(
        fmt::format("a task needs {} on a GPU, and one has only {} left; free some, or use no GPU",
                    format_bytes(need.on_a_gpu), format_bytes(on_a_gpu_)));
  }
  reserved_ += need.bytes;
  reserved_for_window_ += need.for_window;
  return {nullptr, [this, need](void* /*unused*/) {
            reserved_ -= need.bytes;
            reserved_for_window_ -= need.for_window;
          }};
}

}  // namespace tegula::detail
