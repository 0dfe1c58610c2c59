#pragma once

/// \file
/// What the machine has, and what a runtime uses of it.

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tegula/types.hpp"

namespace tegula {

/// The names of the StarPU schedulers that RuntimeOptions::scheduler accepts.
inline constexpr std::array<std::string_view, 4> schedulers{"prio", "lws", "dmdas", "eager"};

/// A rank's node, and the part of it that the rank uses.
struct Hardware {
  /// A GPU.
  struct Card {
    /// The model's name.
    std::string name;
    /// The size of its memory.
    double bytes = 0;
  };
  /// A whole node, as this process finds it.
  struct Node {
    /// The processor's name.
    std::string processor;
    /// The number of cores.
    int cores = 0;
    /// The number of cores that this process may run on.
    int usable_cores = 0;
    /// The number of NUMA nodes.
    int numa_nodes = 0;
    /// The host memory that is available.
    double available_bytes = 0;
    /// The node's GPUs.
    std::vector<Card> gpus;
  };

  /// The node that this rank runs on.
  Node node;
  /// The number of ranks that work together.
  int ranks = 1;
  /// The number of cores that run this rank's tasks.
  int cpus = 0;
  /// The GPUs that this rank uses.
  std::vector<Card> gpus;
  /// Why the rank uses fewer cores than the node has. It is empty if you asked for that.
  std::string cpus_limit;
  /// Why the rank uses fewer GPUs than the node has. It is empty if you asked for that.
  std::string gpus_limit;
  /// The number of streams that run tasks on each GPU.
  int workers_per_gpu = 0;
  /// The name of the StarPU scheduler.
  std::string scheduler;
  /// Whether a memory cap or a scratch folder is set.
  bool is_capped = false;
  /// The room for tiles in host memory.
  double host_bytes = 0;
  /// The most bytes that tiles may take on each GPU, if that is capped.
  std::optional<double> gpu_cap;
  /// The scratch folder, if there is one.
  std::optional<std::string> scratch;
  /// The room for tiles in the scratch folder.
  double scratch_bytes = 0;
};

/// What a runtime has done so far, on all ranks.
struct Usage {
  /// The number of tasks that ran on cores.
  Index cpu_tasks = 0;
  /// The number of tasks that ran on GPUs.
  Index gpu_tasks = 0;
  /// For each rank, the bytes of tiles that it has sent.
  std::vector<Index> sent_bytes;
};

/// Gives the bytes of host memory that this process could still take.
TEGULA_EXPORT double available_memory();

/// Gives the names and versions of Tegula and of the libraries that it runs with. The versions of "cuda" and
/// "mpi" are empty if those are not built in.
TEGULA_EXPORT std::vector<std::pair<std::string, std::string>> versions();

}  // namespace tegula
