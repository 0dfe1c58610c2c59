#pragma once

#include "tegula/core/runtime.hpp"
#include "tegula/drivers/problem.hpp"

namespace tegula::detail {

/// No answer with a larger backward error is reported as one.
inline constexpr double largest_backward_error = 1e-14;

struct Solution {
  FileMatrix x;
  double backward_error = 0;
  double log_determinant = 0;
  int refinement_steps = 0;
  Index tile = 0;
  /// From the first tile's filling to the first x.
  double seconds = 0;
  double flops = 0;
};

/// Solves by Cholesky, and judges the answer against the matrix as it was given.
Solution solve_and_check(Runtime& runtime, const Problem& problem, Index tile, bool show_progress);

}  // namespace tegula::detail
