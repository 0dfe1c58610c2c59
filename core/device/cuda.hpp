#pragma once

// What the rest of the core needs of CUDA, without its headers. cuda.cpp or no_cuda.cpp defines it.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/memory/memory.hpp"

struct CUstream_st;

namespace tegula::detail {

inline constexpr bool with_cuda = TEGULA_WITH_CUDA;

struct GpuDescription {
  std::string name;
  /// The same in every process that sees this card.
  std::string identity;
  double bytes = 0;
  std::string pci_address = {};
  /// In FP64.
  double peak_flops = 0;
  /// What its integer products reach.
  double integer_ops = 0;
  /// The first hardware thread of the processor that it is attached to, by hwloc's logical index.
  unsigned nearest_core = 0;
};

std::vector<GpuDescription> visible_gpus();
/// Why tasks cannot run on it, as in "is busy"; or nothing. It starts CUDA there.
std::optional<std::string> obstacle_on_gpu(int gpu);
/// How many GPUs StarPU will count, which it may do even if we have no CUDA.
int gpus_seen_by_starpu();

/// Runs `work` with this GPU current, in another thread if need be. To change this thread's device and change
/// it back would start CUDA on GPU 0, which may be another rank's.
void with_gpu(int gpu, const std::function<void()>& work);
/// Sets the GPU for calls that concern none, since they would start CUDA on the current one too; or -1.
void set_home_gpu(int gpu);
void with_home_gpu(const std::function<void()>& work);

/// Null if there is none.
void* allocate_pinned(std::size_t bytes);
void free_pinned(void* buffer);
double free_gpu_bytes(int gpu);
void trim_gpu_pool(int gpu);
/// Empty in a build without CUDA.
std::string cuda_version();

/// That of this thread's StreamScope, or null.
CUstream_st* callers_stream();

/// Where a user's array is.
struct Whereabouts {
  Location location;
  /// If set, any thread can wait by it for the work that the caller's stream held, which may use the array.
  std::function<void()> wait_for_stream = nullptr;
};

Whereabouts whereabouts_of(const void* address);

/// The same, and it waits.
inline Location locate(const void* address) {
  const Whereabouts found = whereabouts_of(address);
  if (found.wait_for_stream) found.wait_for_stream();
  return found.location;
}

/// Moves blocks to and from GPUs for one thread, and returns when they have arrived.
class GpuCopier {
 public:
  /// Holds a column of the largest square tile, stays in cache, and is quick to pin.
  static constexpr Index buffer_bytes = Index{2} << 20U;

  virtual ~GpuCopier() = default;
  /// Both blocks are on this GPU, or the copy is plain. One from or to pageable memory is slow.
  virtual void copy(const RawBlock& from, const RawBlock& to, Diagonals only, Orientation seen) = 0;
  virtual void set_bytes(const RawBlock& block, std::byte value) = 0;
  /// These pass the entries through small pinned buffers, so that the block needs no host copy. A column must
  /// fit in one.
  virtual void upload(const RawBlock& to, Diagonals only, const ColumnVisitor& fill) = 0;
  virtual void download(const RawBlock& from, Diagonals only, const ColumnVisitor& read) = 0;
  virtual void scatter(const RawBlock& list, const Spot* spots, const RawBlock& tile) = 0;
  /// The same for these entries of a column on the GPU, which has at most 2³².
  virtual void scatter_picked(const RawBlock& array, std::span<const Index> picks, const Spot* spots,
                              const RawBlock& tile) = 0;
  virtual void gather(const RawBlock& tile, const Spot* spots, const RawBlock& list) = 0;
};

std::unique_ptr<GpuCopier> make_gpu_copier(int gpu);

class Gpu;
/// The handles for the GPU worker that calls this.
std::shared_ptr<Gpu> make_gpu();
/// Says whether the CUDA kernels that follow are to overtake those of other streams.
void set_precedence(Gpu& gpu, bool first);

/// In microseconds.
struct Interval {
  double start = 0;
  double end = 0;
};

/// Times the tasks on one stream by CUDA events, since the host sees only when they were queued and
/// collected.
class StreamTimer {
 public:
  virtual ~StreamTimer() = default;
  /// Call before and after each task's body.
  virtual void mark() = 0;
  /// When the oldest of those tasks ran, on the host's clock, within the span in which the host had it.
  virtual Interval oldest(Interval on_host) = 0;
};

std::unique_ptr<StreamTimer> make_stream_timer(const Gpu& gpu);

}  // namespace tegula::detail
