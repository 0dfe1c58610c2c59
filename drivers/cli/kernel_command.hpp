#pragma once

// What only the command on a kernel does.

#include "drivers/cli/report.hpp"

namespace tegula::cli {

template <class T>
void solve_with_kernel(const MatrixFlags& flags, SolveOptions options, const Inputs& inputs, const Job& job,
                       Runtime& runtime, CommandRun& run);

/// The log-likelihood, its gradient and the prediction, if there are any.
void print_process(const MatrixFlags& flags, const CommandRun& run);
Json process_json(const CommandRun& run);

}  // namespace tegula::cli
