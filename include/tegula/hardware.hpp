#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tegula/types.hpp"

namespace tegula {

/// Those of StarPU that a runtime can take.
inline constexpr std::array<std::string_view, 4> schedulers{"prio", "lws", "dmdas", "eager"};

/// A node as one rank finds it, and that rank's part of it.
struct Hardware {
  struct Card {
    std::string name;
    double bytes = 0;
  };
  struct Node {
    std::string processor;
    int cores = 0;
    /// Those that this process may run on.
    int usable_cores = 0;
    int numa_nodes = 0;
    double available_bytes = 0;
    std::vector<Card> gpus;
  };

  Node node;
  int ranks = 1;
  int cpus = 0;
  std::vector<Card> gpus;
  /// Why those are fewer than the node has, unless you asked for that.
  std::string cpus_limit;
  std::string gpus_limit;
  int workers_per_gpu = 0;
  std::string scheduler;
  /// Whether there is a cap or a scratch folder, and the room for tiles.
  bool is_capped = false;
  double host_bytes = 0;
  std::optional<double> gpu_cap;
  std::optional<std::string> scratch;
  double scratch_bytes = 0;
};

/// What a runtime has done so far, on all ranks.
struct Usage {
  Index cpu_tasks = 0;
  Index gpu_tasks = 0;
  /// By each rank, in tiles.
  std::vector<Index> sent_bytes;
};

/// The bytes of host memory that this process could still take.
TEGULA_EXPORT double available_memory();

/// Of "tegula" and of the libraries that it runs with. Those of "cuda" and "mpi" are empty if they are not
/// built in.
TEGULA_EXPORT std::vector<std::pair<std::string, std::string>> versions();

}  // namespace tegula
