#pragma once

#include "tegula/core/runtime.hpp"
#include "tegula/drivers/given_matrix.hpp"
#include "tegula/drivers/problem.hpp"
#include "tegula/solvers/factorization.hpp"

namespace tegula::detail {

struct Solution {
  Attempt attempt;
  Choice choice;
  /// x, or the entries of the inverse that were asked for.
  FileMatrix answer;
  /// None without a factor in double.
  std::optional<Determinant> determinant;
  /// For mixed precision: how it went, and whether its updates were in FP16.
  std::optional<Refinement> mixed;
  bool rough = false;
  /// The answer needed no factor in double, but its checks did.
  bool check_fell_back = false;
  /// Of x, or of the columns that an inverse was checked against.
  double backward_error = 0;
  int refinement_steps = 0;
  /// The largest relative difference between a selected inverse's diagonal and those columns.
  std::optional<double> diagonal_difference;
  /// None without a factor that was kept.
  std::optional<double> rcond;
  /// Of x, relative to its largest entry.
  int digits = 0;
  /// From an iterative method, with the residual of the final check.
  std::optional<Convergence> convergence;
  /// ‖b − A x‖₂ / ‖b‖₂, in the worst column.
  double residual = 0;
  /// From ULV, with the rows that it was checked in.
  std::optional<UlvSummary> compression;
  Index checked_rows = 0;
  /// From the first tile's filling to the answer, without its checks.
  double seconds = 0;
  double flops = 0;
  /// Reasons to doubt an answer that passed its check.
  std::vector<std::string> warnings;
};

/// Reaches the goal by the first attempt that succeeds, and judges the answer against the matrix as it was
/// given.
Solution solve_and_check(Runtime& runtime, const Problem& problem, const MatrixFlags& flags, Index tile,
                         bool show_progress);

}  // namespace tegula::detail
