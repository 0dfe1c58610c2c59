#pragma once

#include "drivers/cli/problem.hpp"
#include "drivers/cli/solving/given_matrix.hpp"
#include "tegula/factorization.hpp"
#include "tegula/runtime.hpp"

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
  bool half_updates = false;
  /// The answer needed no factor in double, but its checks did.
  bool check_fell_back = false;
  /// Of x, or of the columns that an inverse was checked against.
  double backward_error = 0;
  int refinement_steps = 0;
  /// The largest relative difference between a selected inverse's diagonal and those columns.
  std::optional<double> diagonal_difference;
  /// None without a factor that was kept.
  std::optional<double> rcond;
  /// Of x, relative to its largest entry. An iteration that is held to a residual has none.
  std::optional<int> digits;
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

/// For the finding that a matrix is singular to working precision, or that x has no right digit. It throws
/// Unsolvable, or gives a warning if the flags allow that.
void report_singular(const std::string& finding, const MatrixFlags& flags, Solution& solution);

[[noreturn]] inline void throw_for_range() {
  throw Unsolvable("the answer overflows or underflows double precision; scale the system");
}

/// Reaches the goal by the first attempt that succeeds, and judges the answer against the matrix as it was
/// given.
Solution solve_and_check(Runtime& runtime, const Problem& problem, const MatrixFlags& flags, Index tile,
                         bool show_progress);

}  // namespace tegula::detail
