#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "core/machine/machine.hpp"
#include "core/mpi/communicator.hpp"
#include "tegula/runtime.hpp"

namespace tegula::detail {

/// This rank's place among the ranks on its node that may use the same cores, GPUs and memory.
struct Shares {
  Share cores;
  Share gpus;
  Share memory;
};

/// The part of the machine that this rank uses, and how.
struct Resources {
  int cpus = 0;
  /// Why those are fewer than the machine has, unless the user asked for that.
  std::string cpus_limit;
  /// CUDA's device numbers.
  std::vector<int> gpus;
  /// Why some that it would have taken are passed over.
  std::string gpus_limit;
  /// Then they get tiny tasks too.
  bool gpus_asked_for = false;
  int ranks_per_gpu = 1;
  int ranks_on_node = 1;
  int workers_per_gpu = 0;
  bool thread_per_gpu_worker = false;
  /// The hardware threads to bind workers to; empty leaves that to the system.
  std::vector<unsigned> binding;
  /// More threads poll than there are cores, so they must take turns.
  bool crowded = false;
  /// For tiles, at the start.
  double host_bytes = 0;
  /// The user's caps on them.
  double host_cap = std::numeric_limits<double>::infinity();
  double gpu_cap = std::numeric_limits<double>::infinity();
  std::optional<std::string> scratch;
  double scratch_bytes = 0;
  /// The user has set a cap or a scratch folder, so tiles are expected to crowd a memory.
  bool capped = false;
  std::string scheduler;
  bool priorities = true;
  /// Whether the thread that submits a small problem's tasks also runs them.
  bool caller_runs_small_tasks = false;
  /// The workers are the host program's, in this context of its StarPU.
  bool attached = false;
  unsigned scheduling_context = 0;

  /// For work that comes before there are tasks.
  [[nodiscard]] int threads() const {
    return std::max(1, cpus + static_cast<int>(gpus.size()) * workers_per_gpu);
  }
};

/// Throws OutOfResources if so many workers would corrupt its buffers.
void require_blas_for(int cores, const BlasLimit& limit, const char* other_remedy);

Resources choose_resources(const Machine& machine, const Shares& shares, int ranks,
                           const RuntimeOptions& options);

struct Plan {
  Machine machine;
  Resources resources;
};

/// Surveys the node and chooses this rank's part of it. Collective.
Plan plan_for(const RuntimeOptions& options, const Communicator& communicator);

}  // namespace tegula::detail
