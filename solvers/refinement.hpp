#pragma once

#include <vector>

#include "tegula/core/future.hpp"
#include "tegula/solvers/backward_error.hpp"
#include "tegula/solvers/krylov.hpp"
#include "tegula/solvers/single_factor.hpp"

namespace tegula::detail {

/// The backward error at which refinement stops: min(√n u, 1e-14), but at least 4 u.
double refinement_tolerance(Index n);

/// Whether the errors so far, one for each step, fall fast enough to reach the tolerance in `budget` more.
bool is_promising(const std::vector<double>& errors, double tolerance, double budget);

/// GMRES on the system whose rows have these weights, so that the residuals of small rows count too.
template <class T>
Stepper<T> weighted_gmres(const Iteration<T>& iteration, const Scaling<T>& scaling);

/// One solve with A, in the cuts of A's rows. It is scaled so that R b has a largest entry of 1 in each
/// column, which keeps all residuals and inner products in range.
template <class T>
class Refiner {
 public:
  using Method = std::function<Stepper<T>(const Iteration<T>&, const Scaling<T>&)>;

  /// `a_norm` is ‖A‖∞.
  Refiner(Tiles<T> a, Future<double>& a_norm, Scaling<T> scaling, Tiles<T> b);

  [[nodiscard]] bool has_finite_sides();
  /// Takes what `solve` makes of the right-hand side for the answer, unchecked.
  void solve_by(const Operator<T>& solve);
  /// Steps on from the answer so far, or from zero, while that promises to end within `budget` more steps.
  /// Says whether the answer is good.
  bool refine(const Method& method, const Operator<T>& precondition, double budget);
  /// Waits for the answer's true backward error. Throws if that is beyond double precision's range.
  double check();

  [[nodiscard]] const Tiles<T>& answer() const { return x_; }
  [[nodiscard]] double backward_error() const { return error_; }
  /// Whether it stopped at a direction in which A is negative.
  [[nodiscard]] bool indefinite() const { return indefinite_; }
  [[nodiscard]] int steps() const { return steps_; }

 private:
  Future<double> estimate(std::optional<Tiles<T>> curvatures);
  bool converges(const Stepper<T>& step, double tolerance, double budget);

  Tiles<T> a_;
  Future<double>& a_norm_;
  Scaling<T> scaling_;
  Tiles<T> b_;
  Tiles<T> x_ = b_.alike();
  Tiles<T> r_ = b_.alike();
  Tiles<T> scaled_x_ = b_.alike();
  Tiles<T> scaled_r_ = b_.alike();
  Tiles<T> scales_;
  Tiles<T> b_norms_;
  /// The largest entries of R⁻¹ and C⁻¹.
  Tiles<T> largest_of_rows_;
  Tiles<T> largest_of_columns_;
  std::optional<double> scaled_a_norm_;
  double error_ = 1;
  int steps_ = 0;
  bool indefinite_ = false;
};

}  // namespace tegula::detail
