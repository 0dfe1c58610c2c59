#pragma once

#include <vector>

#include "solvers/checked/backward_error.hpp"
#include "solvers/iterative/krylov.hpp"
#include "solvers/iterative/vectors.hpp"
#include "solvers/precision/closeness.hpp"
#include "solvers/precision/single_factor.hpp"
#include "tegula/future.hpp"

namespace tegula::detail {

/// The backward error at which refinement stops: min(√n u, 1e-14), but at least 4 u.
double refinement_tolerance(Index n);

/// Whether the errors so far, one for each step, fall fast enough to reach the tolerance in `budget` more.
bool is_promising(const std::vector<double>& errors, double tolerance, double budget);

/// The norms that backward errors are relative to. All but the constructor wait the first time.
template <class T>
class MatrixNorms {
 public:
  MatrixNorms(Tiles<T> a, WeightTiles<T> scaling);

  [[nodiscard]] const Tiles<T>& matrix() const { return a_; }
  [[nodiscard]] const WeightTiles<T>& scaling() const { return scaling_; }
  /// ‖A‖∞
  double given();
  /// A column that equilibrates the rows, or null if they count alike.
  const Tiles<T>* row_weights();
  /// Whether C's weights range over more than a factor of 1000.
  bool has_uneven_columns();
  /// At most ‖R A C‖∞, and that itself after `measure_scaled`, which takes a pass over A.
  double scaled();
  void measure_scaled();

 private:
  Tiles<T> a_;
  WeightTiles<T> scaling_;
  Future<std::vector<double>> pending_sums_;
  /// The largest entries of R⁻¹ and C⁻¹.
  Tiles<T> largest_of_rows_;
  Tiles<T> largest_of_columns_;
  Tiles<T> largest_in_c_;
  std::optional<double> given_;
  std::optional<Tiles<T>> row_weights_;
  std::optional<double> scaled_;
  bool is_measured_ = false;
};

/// A random right-hand side shows whether A is singular, and how good the preconditioner is.
enum class Probe {
  none,
  /// The caller's columns include one.
  given,
  /// One shares the steps of the caller's columns, which must be in one tile, and has no say in when they
  /// end.
  added
};

/// Submits such a side, in so many columns, with the rows of `like`.
template <class T>
Tiles<T> random_sides(const WeightTiles<T>& scaling, const Tiles<T>& like, Index columns);

/// One solve with A, in the cuts of A's rows. It is scaled so that R b has a largest entry of 1 in each
/// column, which keeps all residuals and inner products in range.
template <class T>
class Refiner {
 public:
  using Method = std::function<Stepper<T>(const Iteration<T>&, const WeightTiles<T>&)>;

  Refiner(MatrixNorms<T>& norms, const Tiles<T>& b, Probe probe = Probe::none);

  [[nodiscard]] bool has_finite_sides();
  /// Takes what `solve` makes of the right-hand side for the answer, unchecked.
  void solve_by(const Operator<T>& solve);
  /// Steps on from the answer so far, or from zero, while that promises to end within `budget` more steps.
  /// Says whether the answer is good.
  bool refine(const Method& method, const Operator<T>& precondition, double budget);
  /// Whether the method gives a few digits within the budget, and an answer of moderate size. With a probe it
  /// does not if A is singular to working precision.
  bool approximate(const Method& method, const Operator<T>& precondition, double budget);
  /// Whether the steps so far have done that, for the added probe if there is one.
  [[nodiscard]] bool has_approximated() const;
  /// Waits for the answer's true backward errors, and gives the worst. Throws if they are beyond double
  /// precision's range.
  double check();

  void copy_answer_to(const Tiles<T>& x) const;
  /// Whether the steps of a probe have found the preconditioner near to A⁻¹. Only CG can tell.
  [[nodiscard]] bool is_close() const { return closeness_.holds(); }
  [[nodiscard]] const BackwardErrors& errors() const { return errors_; }
  /// Whether it stopped at a direction in which A is negative.
  [[nodiscard]] bool indefinite() const { return indefinite_; }
  [[nodiscard]] int steps() const { return steps_; }

 private:
  /// Submits the norms of the scaled x and r, from which the result gives the backward errors.
  std::function<BackwardErrors()> measure_errors(bool as_given);
  bool converges(const Stepper<T>& step, double tolerance, double budget);
  Stepper<T> start(const Method& method, const Operator<T>& precondition);
  void watch(const Step<T>& step);
  /// Waits, and gives those of the caller's columns.
  [[nodiscard]] std::vector<double> own_values(const Tiles<T>& scalars) const;
  /// Waits for the weighted vectors' lengths relative to R b's, and gives the added probe's or the largest.
  [[nodiscard]] double relative_length(const Tiles<T>& weights, const Tiles<T>& vectors) const;
  [[nodiscard]] double loose_tolerance() const;
  [[nodiscard]] bool has_moderate_answer() const;

  MatrixNorms<T>& norms_;
  const Tiles<T>& a_ = norms_.matrix();
  const WeightTiles<T>& scaling_ = norms_.scaling();
  Probe probe_;
  Index own_columns_;
  Tiles<T> b_;
  Tiles<T> x_ = b_.alike();
  Tiles<T> scaled_x_ = b_.alike();
  Tiles<T> scaled_r_ = b_.alike();
  Tiles<T> scales_ = scalars_for(b_);
  Tiles<T> b_norms_ = scalars_for(b_);
  Tiles<T> b_lengths_ = scalars_for(b_);
  Closeness closeness_;
  BackwardErrors errors_;
  int steps_ = 0;
  bool indefinite_ = false;
};

}  // namespace tegula::detail
