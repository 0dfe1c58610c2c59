#pragma once

#include <array>

#include "core/base/json.hpp"
#include "core/machine/resources.hpp"
#include "drivers/cli/solving/solution.hpp"

namespace tegula::detail {

/// What a command on a matrix found, and on what.
struct CommandRun {
  Solution solution;
  Resources resources;
  int ranks = 1;
  /// Tasks on cores, and on GPUs, over all ranks.
  std::array<double, 2> tasks{};
  /// By each rank, in tiles.
  std::vector<Index> sent_bytes;
  bool left_gpus_out = false;
  /// It is thrown once the answer has been delivered.
  std::exception_ptr trace_failure;
};

void print_report(const MatrixFlags& flags, const Problem& problem, const Machine& machine,
                  const CommandRun& run);
Json report_json(const MatrixFlags& flags, const Problem& problem, const CommandRun& run);

}  // namespace tegula::detail
