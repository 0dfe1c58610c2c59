#pragma once

/// \file
/// Checks of a factor and its answers, on tile matrices.

#include "tegula/factorization.hpp"

namespace tegula {

/// Why mixed precision gave up its factor for one in double.
enum class Fallback {
  /// The factor in low precision was enough.
  none,
  /// The factorization in low precision failed.
  bad_pivot,
  /// The error fell too slowly.
  slow_progress,
  /// CG met a direction in which A is negative.
  negative_curvature
};

/// How the refinement of an answer went, in refine() or in mixed precision.
struct Refinement {
  /// The answer's backward error against A itself, in the worst column.
  double backward_error = 0;
  /// The number of steps of CG, GMRES or plain refinement, including any before a fallback.
  Index iterations = 0;
  /// What mixed precision added to the diagonal, relative to it, in its last try at a Cholesky factor. It is
  /// 0 if the first try succeeded.
  double shift = 0;
  /// Why mixed precision factored in double, if it did.
  Fallback fallback = Fallback::none;
};

/// Refines `x`, an answer to op(a) x = b, with a factor of `a`, and waits. It stops at a backward error of at
/// most 1e-14, or 1e-5 in single precision, both in the given system and in the equilibrated one. It holds
/// `x` and `b` whole in host memory, and takes about five more solves to estimate the condition.
///
/// If ten steps are not enough, or `a` is singular to working precision, it throws NumericalFailure and
/// leaves `x` as it was.
template <Scalar T>
TEGULA_EXPORT Refinement refine(const TileMatrix<T>& a, const Factorization<T>& factor, TileMatrix<T>& x,
                                const TileMatrix<T>& b, Op op = Op::none);

/// Estimates 1 / (‖A‖₁ ‖A⁻¹‖₁) from a factor of A, and waits for the five or so solves that this takes. The
/// estimate is seldom over three times too large, and is 0 after a zero pivot. `one_norm` is ‖A‖₁, as norm()
/// gives it.
template <Scalar T>
TEGULA_EXPORT double reciprocal_condition(const Factorization<T>& factor, double one_norm);

}  // namespace tegula
