#pragma once

// Preconditioned Krylov methods, which solve for each column of x on its own. They only submit tasks: when to
// look at the residual, and when to stop, is the caller's to say. Both are flexible, so the preconditioner
// may round, or change from step to step.

#include <functional>
#include <optional>

#include "tegula/tiles/tiles.hpp"

namespace tegula::detail {

/// Submits y = f(x).
template <class T>
using Operator = std::function<void(const Tiles<T>& x, const Tiles<T>& y)>;

template <class T>
struct Iteration {
  Operator<T> multiply;
  Operator<T> precondition;
  Tiles<T> x;
  /// b − A x at the start. Steps keep it so by a recurrence, which drifts by rounding.
  Tiles<T> r;
};

/// Each call submits one step. One of CG gives the scalars pᴴ A p, of which a negative one shows that A is
/// indefinite.
template <class T>
using Stepper = std::function<std::optional<Tiles<T>>()>;

/// For a Hermitian positive definite operator and preconditioner.
template <class T>
Stepper<T> conjugate_gradients(Iteration<T> iteration);

/// Keeps two matrices like x for each of the steps between restarts.
template <class T>
Stepper<T> gmres(Iteration<T> iteration, int steps_between_restarts);

}  // namespace tegula::detail
