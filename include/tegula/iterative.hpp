#pragma once

/// \file
/// CG, GMRES and BiCGStab on tile matrices.

#include <functional>
#include <memory>
#include <type_traits>
#include <vector>

#include "tegula/error.hpp"
#include "tegula/linear_operator.hpp"

namespace tegula {

/// The method of iterate().
enum class Krylov {
  /// Conjugate gradients. The matrix and the preconditioner must be Hermitian, and positive or negative
  /// definite.
  cg,
  /// Restarted GMRES, for any matrix. It is preconditioned on the right.
  gmres,
  /// BiCGStab, for any matrix. It is preconditioned on the right, and takes two products in a step.
  bicgstab
};

/// When an iteration stops, and how it reports its progress.
struct IterativeOptions {
  /// The relative residual ‖b − A x‖₂ / ‖b‖₂ to reach in each column, from 1e-30 to less than 1. It must also
  /// be met with each row divided by its largest magnitude in A.
  double tolerance = 1e-8;
  /// The most steps to take.
  Index max_iterations = 10000;
  /// The number of GMRES steps between restarts, up to 1000. Each takes memory for two vectors.
  int restart = 30;
  /// If set, it is called on the caller's thread after each step, with that step's entry of
  /// Convergence::history.
  std::function<void(Index step, double residual)> progress = nullptr;
};

/// How an iteration went. Residuals are relative to b, and are those of the worst column.
struct Convergence {
  /// The number of steps taken.
  Index iterations = 0;
  /// The true residual of x, computed from A.
  double residual = 0;
  /// The residual of the guess, and then that of each step as the method's recurrence estimates it.
  std::vector<double> history;
  /// The true residual of x, with each row divided by its largest magnitude in A.
  double scaled_residual = 0;
};

/// An iteration has not met its tolerance. iterate() and Ulv::solve() throw this.
class TEGULA_EXPORT NotConverged : public NumericalFailure {
 public:
  /// Why the iteration ended.
  enum class Cause {
    /// It has taken IterativeOptions::max_iterations steps.
    iteration_limit,
    /// The residual has stopped falling, or rounding keeps it above the tolerance.
    stagnation,
    /// A residual is not finite, or BiCGStab can take no step.
    breakdown,
    /// CG has met directions in which A has both signs, or is zero.
    indefinite
  };

  /// Makes the error from its message, its cause and the course of the iteration.
  NotConverged(const std::string& message, Cause cause, Convergence convergence)
      : NumericalFailure(message),
        cause_(cause),
        convergence_(std::make_shared<const Convergence>(std::move(convergence))) {}

  /// Why the iteration ended.
  [[nodiscard]] Cause cause() const { return cause_; }
  /// The steps and residuals up to the end.
  [[nodiscard]] const Convergence& convergence() const { return *convergence_; }

 private:
  Cause cause_;
  std::shared_ptr<const Convergence> convergence_;
};

/// Solves a x = b iteratively from the guess in `x`, and waits. Each column of the dense `b` is solved on its
/// own, until its true residual meets the tolerance, both as given and with scaled rows. By default there is
/// no preconditioner.
///
/// Throws NotConverged if the tolerance is not met, and `x` is then the best answer that was checked. Throws
/// InvalidInput if the guess is not finite.
template <DoubleScalar T>
TEGULA_EXPORT Convergence iterate(Krylov method, const std::type_identity_t<LinearOperator<T>>& a,
                                  TileMatrix<T>& x, const TileMatrix<T>& b,
                                  const std::type_identity_t<LinearOperator<T>>& preconditioner = {},
                                  const IterativeOptions& options = {});

}  // namespace tegula
