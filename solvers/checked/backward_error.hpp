#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "codelets/blas/blas.hpp"
#include "tegula/error.hpp"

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

/// Those of an answer's worst column.
struct BackwardErrors {
  double given = 0;
  /// In the system whose rows and columns are equilibrated.
  double scaled = 0;
  /// In the one whose rows alone are. The columns' weights can make a few entries of x outweigh all others.
  double by_rows = 0;

  /// The last can be out of refinement's reach, if the rows' sizes differ by more than 1 / ε.
  [[nodiscard]] double required() const { return joined(Join::maximum, given, scaled); }
  [[nodiscard]] double worst() const { return joined(Join::maximum, required(), by_rows); }
};

/// What the sums of magnitudes in a matrix's rows say.
struct RowSums {
  explicit RowSums(const std::vector<double>& sums) {
    // Rows that are this near to the largest count as it does, so that rounding costs no step.
    constexpr double near = 16;
    for (const double sum : sums) largest = joined(Join::maximum, largest, sum);
    if (std::ranges::all_of(sums, [&](double sum) { return !(near * sum < norm()); })) return;
    for (const double sum : sums)
      weights.push_back(std::clamp(1 / std::min(near * sum, norm()), std::numeric_limits<double>::min(),
                                   1 / std::numeric_limits<double>::min()));
  }

  /// ‖A‖∞, or less if that overflows.
  [[nodiscard]] double norm() const { return std::min(largest, std::numeric_limits<double>::max()); }

  double largest = 0;
  /// These equilibrate the rows. There are none if all count alike.
  std::vector<double> weights;
};

/// Of each of the columns of length n, or of diag(weights) times each.
template <class T>
std::vector<double> column_norms(Join join, const std::vector<T>& vectors, Index n,
                                 const std::vector<double>& weights = {}) {
  std::vector<double> norms(vectors.size() / std::max<Index>(n, 1));
  for (std::size_t j = 0; j < norms.size(); ++j) {
    const auto size = [&](Index i) {
      return std::abs(vectors[i + j * n]) * (weights.empty() ? 1 : weights[i]);
    };
    double norm = 0;
    for (Index i = 0; i < n; ++i) norm = joined(join == Join::sum ? join : Join::maximum, norm, size(i));
    // Squares relative to the largest are as safe as hypot, and far quicker.
    double squares = 0;
    const bool takes_root = join == Join::hypotenuse && norm > 0 && std::isfinite(norm);
    for (Index i = 0; takes_root && i < n; ++i) squares += std::pow(size(i) / norm, 2);
    norms[j] = takes_root ? norm * std::sqrt(squares) : norm;
  }
  return norms;
}

/// Zero over anything counts as zero.
inline double worst_ratio(const std::vector<double>& above, const std::vector<double>& below) {
  double worst = 0;
  for (std::size_t j = 0; j < above.size(); ++j)
    worst = joined(Join::maximum, worst, above[j] == 0 ? 0 : above[j] / below[j]);
  return worst;
}

/// ‖r‖₂ / ‖b‖₂ in the worst column. Those of r have `rows` entries, and those of b have n. Weights go with
/// both.
template <class T>
double worst_residual(const std::vector<T>& r, Index rows, const std::vector<T>& b, Index n,
                      const std::vector<double>& weights = {}) {
  return worst_ratio(column_norms(Join::hypotenuse, r, rows, weights),
                     column_norms(Join::hypotenuse, b, n, weights));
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
