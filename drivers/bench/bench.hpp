#pragma once

#include "drivers/cli/commands.hpp"

namespace tegula::detail {

struct BenchFlags {
  std::vector<std::string> cases;
  std::vector<Index> sizes;
  int repeats = 3;
  Ordering ordering = Ordering::automatic;
  Arithmetic arithmetic = Arithmetic::automatic;
  double condition = 1e4;
  std::string matrix;
  bool without_peers = false;
};

/// Runs on all ranks, prints on rank 0, and throws the same error on all.
void run_bench(const BenchFlags& flags, const cli::CommonFlags& common);

/// A line for each benchmark case.
std::string describe_bench_cases();

}  // namespace tegula::detail
