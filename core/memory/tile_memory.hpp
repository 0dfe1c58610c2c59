#pragma once

#include <starpu.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "core/memory/memory.hpp"
#include "core/tasks/tile_set.hpp"

namespace tegula::detail {

struct Resources;

/// Gives tiles their buffers in StarPU's memories, within limits that may change.
///
/// StarPU tries a failed allocation again for ever, and cannot cancel a task. So when all work has stalled
/// for want of memory, tiles get dummy buffers, tasks skip their bodies, and calls end with OutOfResources.
class TileMemory {
 public:
  /// Before StarPU starts. A host program's tasks could not be told of a dummy, so its StarPU allocates as it
  /// always does.
  explicit TileMemory(const Resources& resources);
  TileMemory(const TileMemory&) = delete;
  TileMemory& operator=(const TileMemory&) = delete;
  /// StarPU must have stopped.
  ~TileMemory();

  /// Before a matrix with tiles of up to this size is made.
  void expect_tiles_of(Index bytes);
  /// A tile with no buffer yet.
  Handle register_tile(Extent extent, Index element_size, Shapes shapes);
  /// What such a tile of so many bytes takes.
  static Index buffer_bytes(Index bytes, Shapes shapes);

  /// A part of the user's array, which is in this StarPU memory.
  Handle register_tile(const RawBlock& block, int node);

  /// So many bytes of an array serve as tiles while the result lives.
  [[nodiscard]] std::shared_ptr<void> count_view(const void* array, int node, double bytes);
  /// StarPU's buffers, and the arrays that are viewed. Several views of one count as the largest.
  [[nodiscard]] double bytes_in(int node) const;

  /// Beside StarPU's own limit, which is fixed at its start.
  void set_limit(int node, double bytes) { nodes_.at(node).limit = bytes; }
  /// Frees the buffers that StarPU keeps for later tiles. The workers must be awake.
  static void free_idle_buffers();

  void task_begins() { ++running_tasks_; }
  void task_ends();

  /// If set, tiles have been lost, and no result can be trusted.
  [[nodiscard]] std::exception_ptr failure() const;
  [[nodiscard]] bool is_dummy(const void* buffer) const;
  /// Forgets the failure if no tile is left from before it. The workers must be awake.
  void recover();

 private:
  using Clock = std::chrono::steady_clock;
  struct Node {
    std::atomic<double> limit = HUGE_VAL;
    std::mutex allocating;
    /// The sizes of each array's views, and the sum of the largest.
    std::map<const void*, std::multiset<double>> views;
    std::atomic<double> viewed_bytes = 0;
  };
  /// For tiles whose buffers StarPU keeps for later ones, and for the others.
  struct Operations {
    explicit Operations(bool are_ours);

    starpu_data_copy_methods copying{};
    starpu_data_interface_ops common = starpu_interface_matrix_ops;
    starpu_data_interface_ops uncommon{};
  };

  static Operations& lasting_operations(bool are_ours);

  static starpu_ssize_t allocate(void* tile, unsigned node);
  static void release(void* tile, unsigned node);
  static int copy(void* from, unsigned from_node, void* to, unsigned to_node, void* request);

  Handle register_with(starpu_data_interface_ops& operations, const RawBlock& block, Index bytes, int node);
  starpu_ssize_t allocate_within_limit(starpu_matrix_interface& tile, unsigned node);
  bool has_stalled();
  void give_dummy(starpu_matrix_interface& tile, unsigned node);

  bool is_attached_;
  Operations& operations_;
  std::array<Node, STARPU_MAXNODES> nodes_;
  std::atomic<Index> tiles_ = 0;
  std::atomic<Index> running_tasks_ = 0;
  /// Whether a task has ended, or a buffer come or gone, since an allocation last failed.
  std::atomic<bool> has_moved_ = true;
  std::atomic<bool> has_failed_ = false;

  mutable std::mutex mutex_;
  Clock::time_point last_attempt_;
  Clock::duration stalled_for_{};
  std::exception_ptr failure_;
  /// The dummy of all tiles for which not even address space is left.
  std::shared_ptr<void> last_resort_;
  Index last_resort_bytes_ = 0;
  std::multimap<const void*, std::shared_ptr<void>> dummies_;
};

}  // namespace tegula::detail
