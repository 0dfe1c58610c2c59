#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "core/base/stopwatch.hpp"
#include "core/machine/resources.hpp"
#include "core/memory/tile_memory.hpp"
#include "core/tasks/workers.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {

/// What require_room throws.
class DoesNotFit : public OutOfResources {
 public:
  DoesNotFit(const std::string& message, double ratio) : OutOfResources(message), ratio_(ratio) {}

  /// Of the memory that is needed to what there is.
  [[nodiscard]] double ratio() const { return ratio_; }

 private:
  double ratio_;
};

/// What a matrix needs on the rank that needs the most.
struct MemoryNeed {
  double bytes = 0;
  /// The part of that which widens the window for other ranks' tiles.
  double for_window = 0;
  /// All its tiles, also those that can be read again from their source.
  double in_tiles = 0;
  /// What must be on one GPU at once.
  double on_a_gpu = 0;
};

/// The memory for tiles, and what matrices have reserved of it. Others take and free memory too, so it is
/// measured again when a large matrix is made. All ranks come to the same decisions.
class MemoryBudget {
 public:
  /// Collective.
  MemoryBudget(const Communicator& ranks, const Resources& resources, const std::vector<MemoryNode>& gpus,
               TileMemory& memory);

  /// Whether any rank has a cap or a scratch folder.
  [[nodiscard]] bool is_capped() const { return is_capped_; }
  /// For choices that must not change during a run.
  [[nodiscard]] double bytes_at_start() const { return bytes_at_start_; }
  /// These are this rank's own, as last measured. Without GPUs the second is 0.
  [[nodiscard]] double limit_of(int node) const { return limits_.at(node); }
  [[nodiscard]] double smallest_gpu() const;
  [[nodiscard]] double reserved_for_window() const { return reserved_for_window_; }

  [[nodiscard]] bool has_room(double bytes) const { return bytes <= bytes_ - reserved_; }
  /// What each rank has left where its tasks run, if it has so many GPUs, and those get so many bytes that
  /// were not reserved. Any matrix may be on them.
  [[nodiscard]] double room_to_work(Index gpus, double unreserved) const {
    return (gpus > 0 ? std::min<double>(bytes_, static_cast<double>(gpus) * on_a_gpu_ - unreserved)
                     : bytes_.load()) -
           reserved_;
  }
  /// Refuses early, on all ranks and with no message between them, what `reserve` would refuse.
  void require_room(double bytes);
  /// Sets memory aside until the result is destroyed, or throws OutOfResources. Collective.
  [[nodiscard]] std::shared_ptr<void> reserve(const MemoryNeed& need);

 private:
  void measure();
  void measure_for(const MemoryNeed& need);
  void set_limit(int node, double measured);
  void require_within(double total, double bytes) const;

  const Communicator& ranks_;
  const Resources& resources_;
  const std::vector<MemoryNode>& gpus_;
  TileMemory& memory_;
  bool is_capped_;
  double bytes_at_start_ = 0;
  std::array<std::atomic<double>, STARPU_MAXNODES> limits_{};
  /// The least on any rank: for all matrices, and on one GPU.
  std::atomic<double> bytes_ = 0;
  std::atomic<double> on_a_gpu_ = 0;
  std::atomic<double> reserved_ = 0;
  std::atomic<double> reserved_for_window_ = 0;

  std::mutex measuring_;
  double asked_since_measured_ = 0;
  Stopwatch since_measured_;
};

}  // namespace tegula::detail
