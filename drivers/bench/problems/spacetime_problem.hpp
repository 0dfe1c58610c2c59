#pragma once

#include <memory>
#include <vector>

#include "drivers/bench/case.hpp"

namespace tegula::detail {

/// The precision matrix of a space-time model on a sphere, with about n rows.
struct SpacetimeProblem {
  static constexpr int fixed_effects = 6;

  explicit SpacetimeProblem(Index n);

  /// Against the whole matrix, by plain loops.
  [[nodiscard]] double backward_error(const std::vector<double>& x, const std::vector<double>& b) const;

  int nodes = 0;
  int steps = 0;
  Index order = 0;
  double assembly_seconds = 0;
  /// The lower triangle.
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
  std::vector<double> values;
};

enum class SpacetimeWork { factor, inverse_diagonal, log_determinant };

/// Tegula's time, from the values in host memory on. Its answer is the inverse's diagonal, or the
/// log-determinant.
struct SpacetimeResult {
  Measurement measurement;
  std::vector<double> answer;
};
SpacetimeResult measure_spacetime(const Trial& trial, const SpacetimeProblem& problem, SpacetimeWork work);

}  // namespace tegula::detail
