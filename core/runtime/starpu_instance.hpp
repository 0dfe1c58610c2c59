#pragma once

#include <optional>

#include "core/files/scratch_file.hpp"
#include "core/machine/resources.hpp"
#include "core/memory/tile_memory.hpp"
#include "core/mpi/communicator.hpp"

namespace tegula::detail {

/// StarPU, and StarPU-MPI on several ranks: running quietly on the given resources, or else the host's.
class StarpuInstance {
 public:
  StarpuInstance(const Machine& machine, const Resources& resources, const Communicator& communicator);
  StarpuInstance(const StarpuInstance&) = delete;
  StarpuInstance& operator=(const StarpuInstance&) = delete;
  ~StarpuInstance();

  /// Tags for the tiles of one matrix. None is used twice, so a late message cannot reach a newer
  /// matrix.
  static Index take_tags(Index count);

  TileMemory& memory() { return *memory_; }
  /// If set, the disk or a memory has lost tiles, and no result can be trusted.
  [[nodiscard]] std::exception_ptr loss() const;

 private:
  void start(const Machine& machine, const Resources& resources);
  void stop();

  const Communicator& communicator_;
  std::optional<ScratchFile> disk_;
  std::optional<TileMemory> memory_;
  bool is_the_runtime_ = false;
  bool started_ = false;
  int yield_hook_ = -1;
};

}  // namespace tegula::detail
