#pragma once

#include <map>
#include <memory>
#include <span>

#include "core/device/cuda.hpp"
#include "core/device/scratch.hpp"
#include "core/memory/memory.hpp"

namespace tegula::detail {

/// By CUDA's numbers of the source and the target, where -1 is the host.
using MovedBytes = std::map<std::pair<int, int>, Index>;

/// What a CPU body runs with: one thread's means of reaching blocks in any memory.
class Cpu {
 public:
  /// Sets these diagonals of `to` from `from` as it is seen, and touches no other entry of either.
  void copy(const RawBlock& from, const RawBlock& to, Diagonals only = {}, Orientation seen = {});
  void fill(const RawBlock& block, const ColumnVisitor& write);
  void read(const RawBlock& block, const ColumnVisitor& visit);
  void set_bytes(const RawBlock& block, std::byte value);
  /// `list` is a column in host memory or on the tile's GPU, with an entry for each spot.
  void scatter(const RawBlock& list, const Spot* spots, const RawBlock& tile);
  void gather(const RawBlock& tile, const Spot* spots, const RawBlock& list);
  /// As `pick` and then `scatter`, for a column on the tile's GPU.
  void scatter_picked(const RawBlock& array, std::span<const Index> rows, const Spot* spots,
                      const RawBlock& tile) {
    copier(tile.location.gpu).scatter_picked(array, rows, spots, tile);
  }
  /// Row k of the list is set from, or is copied to, row `rows[k]` of the array. Each may be in any memory;
  /// an array on a GPU has at most 2³² rows.
  void pick(const RawBlock& array, std::span<const Index> rows, const RawBlock& list);
  void place(const RawBlock& list, std::span<const Index> rows, const RawBlock& array);

  MovedBytes take_moved_bytes() { return std::exchange(moved_, {}); }

 private:
  friend void* scratch_of(Cpu& cpu, std::size_t bytes);

  void move_rows(const RawBlock& array, std::span<const Index> rows, const RawBlock& list, bool into_list);
  void count(Location from, Location to, Index bytes);
  GpuCopier& copier(int gpu);
  /// Whether a copy from or to pageable memory is to do without our pinned buffers. It counts those that do.
  bool goes_unstaged(const RawBlock& block);

  std::map<int, std::unique_ptr<GpuCopier>> copiers_;
  MovedBytes moved_;
  int unstaged_copies_ = 0;
  std::vector<std::byte> scratch_;
};

}  // namespace tegula::detail
