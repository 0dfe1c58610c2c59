#pragma once

#include "tegula/core/runtime.hpp"
#include "tegula/drivers/given_matrix.hpp"
#include "tegula/drivers/problem.hpp"

namespace tegula::detail {

struct Solution {
  Choice choice;
  /// x, or the entries of the inverse that were asked for.
  FileMatrix answer;
  /// None without a factor in double.
  std::optional<double> log_determinant;
  /// For mixed precision: how it went, and whether its updates were in FP16.
  std::optional<Refinement> mixed;
  bool rough = false;
  /// The answer needed no factor in double, but its checks did.
  bool check_fell_back = false;
  /// Of x, or of the columns that an inverse was checked against.
  double backward_error = 0;
  int refinement_steps = 0;
  /// The largest relative difference between the inverse's diagonal and those columns.
  double diagonal_difference = 0;
  /// From the first tile's filling to the answer, without its checks.
  double seconds = 0;
  double flops = 0;
  /// Reasons to doubt an answer that passed its check.
  std::vector<std::string> warnings;
};

/// Reaches the goal by Cholesky, and judges the answer against the matrix as it was given.
Solution solve_and_check(Runtime& runtime, const Problem& problem, const MatrixFlags& flags, Index tile,
                         bool show_progress);

}  // namespace tegula::detail
