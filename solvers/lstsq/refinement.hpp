#pragma once

#include "solvers/lstsq/tall_system.hpp"

namespace tegula::detail {

/// What is known of one column. Errors are those of B y, which for a wide matrix is −x.
struct ColumnQuality {
  double residual_norm = 0;
  double error = HUGE_VAL;
  /// What rounding B, c and d may change.
  double sensitivity = 0;
  double backward_error = 0;
  bool has_converged = false;
};

template <class T>
struct RefinedFit {
  std::vector<T> y;
  /// The last one's vectors.
  std::vector<T> defect;
  std::vector<ColumnQuality> columns;
  int steps = 0;
};

/// Newton's steps on the normal equations, with y and the residuals in twice the working precision. They
/// converge to the exact answer as long as the factor has any digit, so that answer is as good whatever the
/// method. The system has c, with these norms, unless there is a d. An empty y is zero.
template <class T>
RefinedFit<T> refine_fit(TallSystem<T>& system, const std::vector<double>& norms_of_c,
                         const std::vector<T>& d, std::vector<T> y);

}  // namespace tegula::detail
