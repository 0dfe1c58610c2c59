#pragma once

#include <atomic>
#include <exception>
#include <string>

#include "tegula/core/types.hpp"

namespace tegula::detail {

/// The free space in a folder. Throws InvalidInput if it is none.
double free_disk_bytes(const std::string& folder);

/// A memory of StarPU's, to which it moves tiles that the host has no room for. It is one file without a
/// name, so nothing stays behind however the process ends.
class ScratchDisk {
 public:
  explicit ScratchDisk(std::string folder);
  ScratchDisk(const ScratchDisk&) = delete;
  ScratchDisk& operator=(const ScratchDisk&) = delete;
  ~ScratchDisk();

  /// Adds it to a running StarPU, which must stop before this ends.
  void join_starpu(double bytes);
  /// StarPU cannot be told that a tile was lost. Once one is, this says so for good.
  [[nodiscard]] std::exception_ptr failure() const;

 private:
  Index* allocate(std::size_t bytes);
  void release(Index* offset, std::size_t bytes) const;
  int transfer(const auto& call, auto* memory, Index offset, std::size_t bytes);

  std::string folder_;
  int descriptor_ = -1;
  std::atomic<Index> end_ = 0;
  std::atomic<int> error_ = 0;
};

}  // namespace tegula::detail
