#pragma once

// Systems with the scalings that hide errors, and their answers in long double.

#include <string>

#include "tests/support/general.hpp"

namespace tegula::test {

/// A system drawn from a seed. Doubles hold its entries exactly.
struct DrawnSystem {
  explicit DrawnSystem(unsigned seed);

  /// Of an answer, relative to the largest entry and in the worst column.
  [[nodiscard]] double error_of(const Dense& answer) const;
  /// The larger of its relative residuals, as given and with each row divided by its largest magnitude.
  [[nodiscard]] double residual_of(const Dense& answer) const;
  /// Whether rounding lets any answer have a residual a hundred times below this tolerance.
  [[nodiscard]] bool can_meet(double tolerance) const;

  std::string description;
  bool complex = false;
  bool hermitian = false;
  bool definite = false;
  /// Whether its diagonal dominates, so that any Krylov method with Jacobi's preconditioner should do.
  bool dominant = false;
  /// To working precision. b is then in its range, and the figures below mean nothing.
  bool singular = false;
  Dense a{0, 0};
  Dense b{0, 0};
  Dense x{0, 0};
  double log_determinant = 0;
  /// Of A before it was scaled.
  double condition = 0;
  /// ‖ |A⁻¹| |A| |x| ‖∞ / ‖x‖∞
  double sensitivity = 0;
};

/// The seeds of a property test: so many from 1 on, or as TEGULA_STRESS_SEED and TEGULA_STRESS_RUNS say.
std::vector<unsigned> seeds(unsigned count);

}  // namespace tegula::test
