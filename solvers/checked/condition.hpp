#pragma once

// Whether a matrix is singular to working precision.

#include <optional>
#include <string>

#include "solvers/checked/scaled_matrix.hpp"

namespace tegula::detail {

/// That of a scaled matrix that is not singular to working precision: 1e15 in double.
template <class T>
inline constexpr double largest_condition =
    1e15 * std::numeric_limits<double>::epsilon() / std::numeric_limits<Real<T>>::epsilon();

/// What a solve must leave of a random right-hand side's length to show that A is nonsingular. A residual
/// keeps the part along a null vector, about 1 / √n, which is under this once in ten thousand times.
inline double probe_tolerance(Index n) { return 1e-4 / std::sqrt(static_cast<double>(n)); }

/// The finding, for a message.
std::string describe_singularity(double scaled_condition, double largest);

/// The 1-norm of this is ‖S⁻¹‖₁.
template <class T>
WeightedInverse scaled_inverse(const ScaledMatrix<T>& a) {
  return {reciprocals(a.weights().columns), false, reciprocals(a.weights().rows)};
}

/// What is known of the factor that a verdict rests on.
struct FactorQuality {
  double largest_condition = 0;
  /// The backward error of its solves in the scaled system, if that was measured.
  double backward_error = 0;
  /// Whether no other weights would give a much lower condition, as for a definite matrix with a unit
  /// diagonal.
  bool has_best_weights = false;
  /// Above this, better weights are sought even for a matrix that is clearly nonsingular.
  double condition_to_improve = HUGE_VAL;
};

struct Verdict {
  enum class Kind {
    nonsingular,
    /// The factor is nonsingular, but too far from A to show that A is.
    doubtful,
    singular
  };

  Kind kind = Kind::nonsingular;
  /// The lowest that was found, and the weights that give it unless those are the first.
  double scaled_condition = 1;
  std::optional<Equilibration> better_weights = std::nullopt;
};

/// Judges an estimate of S's condition in the 1-norm. It takes more solves only if that is high.
template <class T>
Verdict judge_condition(const ScaledMatrix<T>& a, const HostSolve<T>& solve, double scaled_condition,
                        const FactorQuality& factor);

/// Estimates that condition, and throws NumericalFailure unless A is nonsingular.
template <class T>
void require_nonsingular(const ScaledMatrix<T>& a, const HostSolve<T>& solve, const FactorQuality& factor);

}  // namespace tegula::detail
