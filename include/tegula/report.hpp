#pragma once

/// \file
/// What the checked solver reports.

#include <complex>
#include <optional>
#include <string>
#include <vector>

#include "tegula/refinement.hpp"
#include "tegula/solve_options.hpp"

namespace tegula {

/// The seconds spent in each stage of a checked solver, including those of methods that failed.
struct StageSeconds {
  /// Starting a runtime, if the solver had to.
  double start = 0;
  /// Bringing A and b to the memory where the tasks run.
  double reading = 0;
  /// Finding the symmetry, the structure and any ordering.
  double analysis = 0;
  /// Factoring A.
  double factor = 0;
  /// Solving for x.
  double solve = 0;
  /// Checking the factor and the answer.
  double checks = 0;
  /// Writing x to your array.
  double writing = 0;

  /// The sum of all stages.
  [[nodiscard]] double total() const {
    return start + reading + analysis + factor + solve + checks + writing;
  }
};

/// How many eigenvalues of a Hermitian matrix have each sign.
struct Inertia {
  /// The number of positive eigenvalues.
  Index positive = 0;
  /// The number of negative eigenvalues.
  Index negative = 0;
  /// The number of zero eigenvalues.
  Index zero = 0;

  /// Whether all three counts agree.
  bool operator==(const Inertia&) const = default;
};

/// What solve() or a Solver chose, and how far the result can be trusted. It is the same on all ranks, except
/// for the times.
struct Report {
  /// The order of A.
  Index n = 0;
  /// The symmetry that A has, to rounding. It is Op::adjoint if A is Hermitian or real symmetric,
  /// Op::transpose if it is complex symmetric, and otherwise Op::none.
  Op symmetry = Op::none;

  /// The method that gave the result. It is never `automatic`.
  Method method = Method::lu;
  /// The precision of the factor. It is never `automatic`.
  Precision precision = Precision::full;
  /// The arithmetic of the factorization's products. It is never `automatic`.
  Arithmetic arithmetic = Arithmetic::native;
  /// Whether the factorization pivoted.
  Pivoting pivoting = Pivoting::partial;
  /// The method's name, in words.
  std::string method_name;
  /// Why the method was taken, as a clause that can follow its name.
  std::string reason;

  /// The ordering of a band or sparse factor. A dense factor and an iterative method have none.
  std::optional<Ordering> ordering;
  /// Whether the factor is a tree of dense fronts, as in the multifrontal method, and not a matrix of tiles.
  bool in_fronts = false;
  /// The number of rows in the largest tile.
  Index tile = 0;
  /// The number of entries in the factor or, for an iterative method, in the stored matrix.
  double entries = 0;
  /// The memory of the factor or, for an iterative method, of the stored matrix.
  double bytes = 0;
  /// The floating-point operations of the factorization.
  double factor_flops = 0;
  /// For LDL and LU in fronts: the number of pivots that were too small, and were moved later in the order.
  Index delayed_pivots = 0;
  /// For LDL and LU in fronts: the number of pivots that were too small, and were replaced. All results are
  /// corrected for them.
  Index replaced_pivots = 0;

  /// log |det A|, if the method has given it. That takes a stable factor in full precision, or ULV.
  std::optional<double> log_determinant;
  /// det A / |det A|, if there is a `log_determinant`. ULV gives no sign.
  std::complex<double> sign = 1;
  /// A bound on the error of ULV's `log_determinant`. It is 0 for other methods.
  double log_determinant_error = 0;
  /// Why ULV gave no `log_determinant`, if it was asked for one.
  std::string log_determinant_failure;
  /// The inertia of a Hermitian matrix, if its factor shows it. It can count zero eigenvalues only with
  /// SolveOptions::allow_singular.
  std::optional<Inertia> inertia;
  /// An estimate of 1 / (‖A‖₁ ‖A⁻¹‖₁), if a factor was kept. It is seldom over three times too large.
  std::optional<double> rcond;

  /// The number of digits of x that can be trusted, counted from its largest entry, in the worst column. An
  /// iteration that is only held to a residual gives none.
  std::optional<int> digits;
  /// ‖b − A x‖∞ / (‖A‖∞ ‖x‖∞ + ‖b‖∞) in the worst column. After an inverse, it is that of the columns that
  /// were solved for to check it.
  double backward_error = 0;
  /// ‖b − A x‖₂ / ‖b‖₂ in the worst column. After an inverse, it is that of the columns that were solved for
  /// to check it.
  double residual = 0;
  /// The number of steps of iterative refinement that x took.
  int refinement_steps = 0;
  /// After a selected inverse: the largest relative difference between its diagonal and the columns that were
  /// solved for to check it.
  std::optional<double> diagonal_difference;
  /// Reasons to doubt a result that passed its checks.
  std::vector<std::string> warnings;

  /// For mixed precision: how the refinement went.
  std::optional<Refinement> mixed;
  /// For mixed precision: whether the factorization's updates were in FP16.
  bool half_updates = false;
  /// For mixed precision: whether the checks needed a factor in double, although the answer did not.
  bool check_fell_back = false;
  /// For an iterative method or ULV: how the iteration went, with the residual of the final check.
  std::optional<Convergence> convergence;
  /// For ULV: the ranks, memory and times of the compression.
  std::optional<UlvSummary> compression;
  /// For ULV: the number of rows in which the exact kernel gave the residual.
  Index checked_rows = 0;

  /// The time of the method that gave the result, from filling the first tile to the last result, without the
  /// checks.
  double seconds = 0;
  /// The floating-point operations of the method that gave the result, without the checks.
  double flops = 0;
  /// The time that this method took to order the matrix, or to pack it for an iteration.
  double analysis_seconds = 0;
  /// All the time, by stages.
  StageSeconds stage_seconds;
};

}  // namespace tegula
