#pragma once

#include "drivers/cli/progress.hpp"
#include "drivers/cli/solving/solution.hpp"

namespace tegula::detail {

/// Has the options report to the line.
ProgressLine progress_of_steps(bool wanted, std::string work, IterativeOptions& options);

/// Solves by the attempt's iterative method, and judges the answer against the matrix as it was given.
template <class T>
Solution iterate_and_check(Runtime& runtime, const Problem& problem, const MatrixFlags& flags,
                           const Attempt& attempt, Index tile, bool show_progress);

}  // namespace tegula::detail
