#pragma once

// Matrices without symmetry, and their elimination by plain loops.

#include "tests/support/structured.hpp"

namespace tegula::test {

/// P a = l u, with LAPACK's choice of pivots.
struct Eliminated {
  explicit Eliminated(Dense a);

  [[nodiscard]] double log_determinant() const;
  [[nodiscard]] Exact sign() const;
  [[nodiscard]] Dense inverse() const;

  Dense factors;
  /// From 1.
  std::vector<Index> pivots;
};

/// Random within the shape and its transpose, with a diagonal no larger than the rest.
Dense unsymmetric(Index n, const Shape& shape, bool complex, unsigned seed);
/// Quasi-definite: `shaped` with the signs of every third row and column's own entry turned.
Dense indefinite(Index n, const Shape& shape, bool complex, unsigned seed);
/// The lower triangle of a, and its transpose.
Dense symmetrized(Dense a);
Dense weighted(const std::vector<double>& rows, Dense a, const std::vector<double>& columns);
double condition_of(const Dense& a);

}  // namespace tegula::test
