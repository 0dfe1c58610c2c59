#pragma once

// Preconditioned Krylov methods, which solve for each column of x on its own. They only submit tasks: when to
// look at the residual, and when to stop, is the caller's to say. All are flexible, so the preconditioner
// may round, or change from step to step.

#include <functional>
#include <memory>
#include <optional>

#include "solvers/iterative/sweep.hpp"

namespace tegula::detail {

/// Submits y = f(x).
template <class T>
using Operator = std::function<void(const Tiles<T>& x, const Tiles<T>& y)>;

template <class T>
struct Iteration {
  Operator<T> multiply;
  /// If null, there is none.
  Operator<T> precondition;
  Tiles<T> x;
  /// b − A x at the start. Steps keep it so by a recurrence, which drifts by rounding.
  Tiles<T> r;
  /// If it holds operations back, the two operators must submit those first, or add their own to them. So
  /// must whoever reads x or r after a step.
  std::shared_ptr<Sweep<T>> sweep = std::make_shared<Sweep<T>>(Fusion::of_tiles);
  /// If set, GMRES and BiCGStab reduce the residual with these weights on its rows. CG needs none.
  std::optional<Tiles<T>> weights = std::nullopt;
};

/// A step that has been submitted, but for its change to x. So a caller who finds that the one before it was
/// enough still has that one's x.
template <class T>
struct Step {
  /// Submits that change. It is due before the next step.
  std::function<void()> move_x;
  /// CG's scalars pᴴ A p, which keep their signs if A is definite.
  std::optional<Tiles<T>> curvatures = std::nullopt;
  /// Its scalars rᴴ M r, until the step after the next is submitted.
  std::optional<Tiles<T>> descents = std::nullopt;
  /// If so, the change may also come after the next step, or be left to that one's.
  bool can_wait = false;
};

template <class T>
using Stepper = std::function<Step<T>()>;

/// Workers would idle while the caller looks at a step, so it submits the next first if that is likely to be
/// needed. `errors` are those of the steps so far, after a start from 1.
std::size_t steps_in_flight(const std::vector<double>& errors, double tolerance);

/// For a Hermitian definite operator and preconditioner.
template <class T>
Stepper<T> conjugate_gradients(Iteration<T> iteration);

/// Keeps a matrix like x for each of the steps between restarts, and a second with a preconditioner.
template <class T>
Stepper<T> gmres(Iteration<T> iteration, int steps_between_restarts);

/// BiCGStab. A step takes two products.
template <class T>
Stepper<T> stabilized_biconjugate_gradients(Iteration<T> iteration);

}  // namespace tegula::detail
