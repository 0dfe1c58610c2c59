#pragma once

#include <complex>
#include <optional>
#include <string>
#include <vector>

#include "tegula/refinement.hpp"
#include "tegula/solve_options.hpp"

namespace tegula {

/// Where the time went, that of any methods that failed included.
struct StageSeconds {
  /// That of a runtime that the solver had to start.
  double start = 0;
  /// A's way to the memory where the tasks run, and b's.
  double reading = 0;
  /// Finding the symmetry and the structure, and any ordering.
  double analysis = 0;
  double factor = 0;
  double solve = 0;
  double checks = 0;
  /// x's way to your array.
  double writing = 0;

  [[nodiscard]] double total() const {
    return start + reading + analysis + factor + solve + checks + writing;
  }
};

/// How many eigenvalues of a Hermitian matrix have each sign.
struct Inertia {
  Index positive = 0;
  Index negative = 0;
  Index zero = 0;

  bool operator==(const Inertia&) const = default;
};

/// What was chosen, and how far the result can be trusted. It is the same on all ranks, but for its times.
struct Report {
  Index n = 0;
  /// What leaves A as it is, to rounding: Op::adjoint, or else Op::transpose, or else only Op::none.
  Op symmetry = Op::none;

  /// Those that gave the result. None is `automatic`.
  Method method = Method::lu;
  Precision precision = Precision::full;
  Arithmetic arithmetic = Arithmetic::native;
  Pivoting pivoting = Pivoting::partial;
  /// The method in words, and why it was taken, as a clause.
  std::string method_name;
  std::string reason;

  /// None for a dense factor, or an iterative method.
  std::optional<Ordering> ordering;
  bool in_fronts = false;
  /// The rows in the largest tile.
  Index tile = 0;
  /// Of the factor or, for an iterative method, of the matrix in ELL.
  double entries = 0;
  double bytes = 0;
  double factor_flops = 0;
  /// For LDL and LU in fronts: the pivots that were too small, and were moved towards the end of the order;
  /// and those that were replaced, for which all results are corrected.
  Index delayed_pivots = 0;
  Index replaced_pivots = 0;

  /// log |det A| and det A / |det A|. They need a stable factor in full precision, or ULV, which gives no
  /// sign.
  std::optional<double> log_determinant;
  std::complex<double> sign = 1;
  /// What ULV's is within of the true one, or else why ULV could give none.
  double log_determinant_error = 0;
  std::string log_determinant_failure;
  /// Of a Hermitian matrix, if its factor shows that. Only with `allow_singular` can it have zeros.
  std::optional<Inertia> inertia;
  /// An estimate of 1 / (‖A‖₁ ‖A⁻¹‖₁), if there is a factor that was kept.
  std::optional<double> rcond;

  /// The digits of x that are right, counted from its largest entry, in the worst column. An iteration that
  /// is held to a residual has none.
  std::optional<int> digits;
  /// ‖b − A x‖∞ / (‖A‖∞ ‖x‖∞ + ‖b‖∞) and ‖b − A x‖₂ / ‖b‖₂ in the worst column: of x, or of the columns that
  /// an inverse was checked against.
  double backward_error = 0;
  double residual = 0;
  int refinement_steps = 0;
  /// The largest relative difference between a selected inverse's diagonal and those columns.
  std::optional<double> diagonal_difference;
  /// Reasons to doubt a result that passed its checks.
  std::vector<std::string> warnings;

  /// For mixed precision: how it went, and whether its updates were in FP16.
  std::optional<Refinement> mixed;
  bool half_updates = false;
  /// The answer needed no factor in double, but its checks did.
  bool check_fell_back = false;
  /// From an iterative method or ULV, with the residual of the final check.
  std::optional<Convergence> convergence;
  /// From ULV, with the rows that the kernel itself has checked.
  std::optional<UlvSummary> compression;
  Index checked_rows = 0;

  /// This method's, from the filling of the first tile to the last result, without the checks.
  double seconds = 0;
  double flops = 0;
  /// Its ordering, or its packing in ELL.
  double analysis_seconds = 0;
  StageSeconds stage_seconds;
};

}  // namespace tegula
