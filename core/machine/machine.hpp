#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "core/device/cuda.hpp"
#include "core/machine/openblas.hpp"

namespace tegula::detail {

/// The node as this process finds it.
struct Machine {
  std::string processor;
  int cores = 0;
  int numa_nodes = 0;
  /// One hardware thread, by hwloc's logical index, for each core that this process may run on.
  std::vector<unsigned> usable_cores;
  /// Free memory, within the limits of this process and its control group.
  double available_bytes = 0;
  std::vector<GpuDescription> gpus;
  double address_space = std::numeric_limits<double>::infinity();
  /// The processor time that the control group allows, in cores.
  double quota = std::numeric_limits<double>::infinity();
  BlasLimit blas = {};
  /// As `obstacle_on_gpu`, which is too costly to ask of GPUs that others will use.
  std::function<std::optional<std::string>(int gpu)> obstacle = [](int /*gpu*/) { return std::nullopt; };
};

Machine survey_machine();
/// Within the cap of the control group. The node's other ranks count on it too.
double free_host_bytes();
/// What `ulimit -v` and `-d` leave.
double address_space_left();
inline double available_host_bytes() { return std::min(free_host_bytes(), address_space_left()); }

/// A figure in kB from a file such as /proc/meminfo, in bytes; 0 if it is not there.
double kernel_figure(const std::string& file, const std::string& label);

}  // namespace tegula::detail
