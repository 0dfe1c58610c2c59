#pragma once

#include <functional>
#include <memory>
#include <type_traits>
#include <vector>

#include "tegula/error.hpp"
#include "tegula/linear_operator.hpp"

namespace tegula {

/// CG is for a Hermitian matrix and preconditioner that are positive or negative definite. The others take
/// any.
enum class Krylov { cg, gmres, bicgstab };

struct IterativeOptions {
  /// For ‖b − A x‖₂ / ‖b‖₂ in each column, and for the same with each row divided by its size in A.
  double tolerance = 1e-8;
  Index max_iterations = 10000;
  /// GMRES's steps between restarts. It keeps two vectors for each.
  int restart = 30;
  /// Called, on the caller's thread, with each entry of the history after the first.
  std::function<void(Index step, double residual)> progress = nullptr;
};

/// How an iteration went. Residuals are relative, and of the worst column.
struct Convergence {
  Index iterations = 0;
  /// That of x, computed from A.
  double residual = 0;
  /// That of the guess, and then of each step as the method's recurrence has it.
  std::vector<double> history;
  /// That of x with each row divided by its size in A.
  double scaled_residual = 0;
};

/// An iteration has not met its tolerance.
class TEGULA_EXPORT NotConverged : public NumericalFailure {
 public:
  enum class Cause { iteration_limit, stagnation, breakdown, indefinite };

  NotConverged(const std::string& message, Cause cause, Convergence convergence)
      : NumericalFailure(message),
        cause_(cause),
        convergence_(std::make_shared<const Convergence>(std::move(convergence))) {}

  [[nodiscard]] Cause cause() const { return cause_; }
  [[nodiscard]] const Convergence& convergence() const { return *convergence_; }

 private:
  Cause cause_;
  std::shared_ptr<const Convergence> convergence_;
};

/// Waits, and improves the guess in x until both true residuals of a x = b meet the tolerance, in each column
/// of the dense b. If it throws NotConverged, x is the best answer that it checked. Throws InvalidInput if
/// the guess is not finite.
template <DoubleScalar T>
TEGULA_EXPORT Convergence iterate(Krylov method, const std::type_identity_t<LinearOperator<T>>& a,
                                  TileMatrix<T>& x, const TileMatrix<T>& b,
                                  const std::type_identity_t<LinearOperator<T>>& preconditioner = {},
                                  const IterativeOptions& options = {});

}  // namespace tegula
