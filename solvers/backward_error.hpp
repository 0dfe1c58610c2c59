#pragma once

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <vector>

#include "tegula/codelets/blas.hpp"
#include "tegula/core/error.hpp"

namespace tegula::detail {

/// No answer in double or mixed precision with a larger backward error is given as one.
inline constexpr double largest_backward_error = 1e-14;

[[noreturn]] inline void throw_for_backward_error(double error, double bound = largest_backward_error) {
  if (std::isnan(error))
    throw NumericalFailure("the answer, or its check, overflows or underflows; scale the system");
  throw NumericalFailure(
      fmt::format("the backward error is {:.1e} after refinement, and must be at most {:.0e}", error, bound));
}

inline constexpr double largest_backward_error_in_single = 1e-5;

/// Calls `correct` until `measure` gives a backward error within the bound, and says how often. Throws if
/// that does not come about.
int refine_until(double bound, const auto& measure, const auto& correct) {
  constexpr int most_steps = 10;
  for (int steps = 0;; ++steps) {
    const double error = measure();
    if (error <= bound) return steps;
    if (std::isnan(error) || steps == most_steps) throw_for_backward_error(error, bound);
    correct();
  }
}

/// Of each of the columns of length n, or of diag(weights) times each.
template <class T>
std::vector<double> column_norms(Join join, const std::vector<T>& vectors, Index n,
                                 const std::vector<double>& weights = {}) {
  std::vector<double> norms(vectors.size() / std::max<Index>(n, 1));
  for (Index k = 0; k < std::ssize(vectors); ++k)
    norms[k / n] = joined(join, norms[k / n], std::abs(vectors[k]) * (weights.empty() ? 1 : weights[k % n]));
  return norms;
}

/// ‖r‖₂ / ‖b‖₂ in the worst column. Those of r have `rows` entries, and those of b have n.
template <class T>
double worst_residual(const std::vector<T>& r, Index rows, const std::vector<T>& b, Index n) {
  const std::vector<double> of_r = column_norms(Join::hypotenuse, r, rows);
  const std::vector<double> of_b = column_norms(Join::hypotenuse, b, n);
  double worst = 0;
  for (std::size_t j = 0; j < of_r.size(); ++j)
    worst = joined(Join::maximum, worst, of_r[j] == 0 ? 0 : of_r[j] / of_b[j]);
  return worst;
}

/// ‖r‖ / (‖a‖ ‖x‖ + ‖b‖) in the worst column, from each column's norms; NaN if one of them is not finite.
inline double worst_backward_error(double a_norm, const std::vector<double>& r_norms,
                                   const std::vector<double>& x_norms, const std::vector<double>& b_norms) {
  double worst = 0;
  for (std::size_t j = 0; j < r_norms.size(); ++j) {
    // The product of two finite norms may overflow a double.
    const long double scale = static_cast<long double>(a_norm) * x_norms[j] + b_norms[j];
    if (!std::isfinite(scale) || !std::isfinite(r_norms[j])) return std::numeric_limits<double>::quiet_NaN();
    if (r_norms[j] > 0) worst = std::max(worst, static_cast<double>(r_norms[j] / scale));
  }
  return worst;
}

}  // namespace tegula::detail
