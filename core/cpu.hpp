#pragma once

#include <map>
#include <memory>
#include <optional>

#include "tegula/core/cuda.hpp"
#include "tegula/core/memory.hpp"

namespace tegula::detail {

/// By CUDA's numbers of the source and the target, where -1 is the host.
using MovedBytes = std::map<std::pair<int, int>, Index>;

/// What a CPU body runs with: one thread's means of reaching blocks in any memory.
class Cpu {
 public:
  /// Copies the block, or one triangle of it with the diagonal.
  void copy(const RawBlock& from, const RawBlock& to, std::optional<Triangle> only = std::nullopt);
  void fill(const RawBlock& block, const ColumnVisitor& write);
  void set_bytes(const RawBlock& block, std::byte value);

  MovedBytes take_moved_bytes() { return std::exchange(moved_, {}); }

 private:
  void count(Location from, Location to, const RawBlock& block);
  GpuCopier& copier(int gpu);

  std::map<int, std::unique_ptr<GpuCopier>> copiers_;
  MovedBytes moved_;
};

}  // namespace tegula::detail
