#pragma once

#include "tegula/factorization.hpp"

namespace tegula {

/// Why a factor in low precision was given up for one in double.
enum class Fallback { none, bad_pivot, slow_progress, negative_curvature };

/// How the refinement of an answer went.
struct Refinement {
  /// Against A itself, in the worst column.
  double backward_error = 0;
  /// The steps, with any that were given up.
  Index iterations = 0;
  /// For mixed precision: what was added to the diagonal, relative to it, in the last try at a Cholesky
  /// factor.
  double shift = 0;
  Fallback fallback = Fallback::none;
};

/// Waits, and corrects x, an answer to op(a) x = b, by a's factor until its backward error is at most 1e-14,
/// or 1e-5 in single precision, in the system as given and as equilibrated. If ten steps are not enough, or a
/// is singular to working precision, it throws NumericalFailure and leaves x as it was.
template <Scalar T>
TEGULA_EXPORT Refinement refine(const TileMatrix<T>& a, const Factorization<T>& factor, TileMatrix<T>& x,
                                const TileMatrix<T>& b, Op op = Op::none);

/// Waits for some five solves, and gives an estimate of 1 / (‖A‖₁ ‖A⁻¹‖₁) that is seldom over three times too
/// large, or 0 for a zero pivot. `one_norm` is ‖A‖₁, as `norm` gives it.
template <Scalar T>
TEGULA_EXPORT double reciprocal_condition(const Factorization<T>& factor, double one_norm);

}  // namespace tegula
