#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tegula/core/runtime.hpp"
#include "tegula/core/types.hpp"

namespace tegula::detail {

/// How a case is to be run.
struct Trial {
  Index n = 0;
  int repeats = 0;
  bool with_peers = true;
  RuntimeOptions runtime;
  Index tile = 0;
  /// If not empty, where each of Tegula's runs records its tasks, so that the last one's remain.
  std::string trace;
};

/// One contestant's result.
struct Measurement {
  std::string name;
  double seconds = 0;
  double backward_error = 0;
  /// For Tegula: the memory taken besides the caller's arrays.
  double host_bytes = 0;
  double gpu_bytes = 0;
};

struct Case {
  std::string name;
  std::string description;
  std::vector<Index> sizes;
  bool needs_gpu = false;
  /// Tegula is to be this many times as fast as the first peer, at this size.
  double target = 0;
  Index target_size = 0;
  /// Gives Tegula's measurement, and then its peers'.
  std::function<std::vector<Measurement>(const Trial&)> run;
};

std::vector<Case> cpu_cases();
/// Only in a build with CUDA.
std::vector<Case> gpu_cases();

/// The median time of `work` after one warm-up. `reset` runs before each, untimed.
double median_seconds(const Trial& trial, const std::function<void()>& reset,
                      const std::function<void()>& work);

/// Times Tegula's factorization of the array in place, and its solve for `x` if that is not null.
Measurement measure_tegula(const Trial& trial, double* array, double* x, const std::function<void()>& reset);

/// An n × n array in pageable memory, unless it does not fit.
std::shared_ptr<double> host_array(Index n);

}  // namespace tegula::detail
