#pragma once

#include <limits>
#include <string>
#include <vector>

#include "tegula/core/cuda.hpp"
#include "tegula/core/openblas.hpp"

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
  /// What `ulimit -v` and `-d` leave.
  double address_space = std::numeric_limits<double>::infinity();
  /// The processor time that the control group allows, in cores.
  double quota = std::numeric_limits<double>::infinity();
  BlasLimit blas = {};
};

Machine survey_machine();
double available_host_bytes();

/// A figure in kB from a file such as /proc/meminfo, in bytes; 0 if it is not there.
double kernel_figure(const std::string& file, const std::string& label);

}  // namespace tegula::detail
