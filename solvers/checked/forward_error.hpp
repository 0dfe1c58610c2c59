#pragma once

// The error of an answer, relative to its largest entry and in the worst column.

#include "solvers/checked/scaled_matrix.hpp"

namespace tegula::detail {

/// What the rounding errors in the rows of b − A x are relative to. One column serves for all of x: each is
/// scaled to the size of the smallest, and each row takes its largest.
template <class T>
class RowTerms {
 public:
  /// It takes a pass over A.
  RowTerms(const HostMatrix<T>& a, const std::vector<T>& x, const std::vector<T>& b);

  /// |A| |x| + |b|, and what underflow can add to a residual over ε.
  [[nodiscard]] const std::vector<double>& sums() const { return sums_; }
  /// That of the smallest column that is not zero, or infinity.
  [[nodiscard]] double size_of_x() const { return size_; }
  [[nodiscard]] std::vector<double> joined_columns(const std::vector<T>& vectors) const;
  /// The componentwise backward error, of Oettli and Prager.
  [[nodiscard]] double backward_error(const std::vector<T>& r) const;

 private:
  Index n_;
  double size_ = HUGE_VAL;
  std::vector<double> shares_;
  std::vector<double> sums_;
};

/// The bound ‖ |A⁻¹| (2 |r| + ε (|A| |x| + |b|)) ‖∞ / ‖x‖∞, which no scaling of the rows changes. The 2 is
/// for its estimate, which can fall short.
struct ErrorBound {
  /// The bound is its 1-norm times the factor.
  WeightedInverse inverse;
  double factor = 0;
};

/// `rounding` is the ε of r = b − A x, which may be empty for zero. It takes a pass over A.
template <class T>
ErrorBound error_bound(const ScaledMatrix<T>& a, const std::vector<T>& x, const std::vector<T>& r,
                       const std::vector<T>& b, double rounding = std::numeric_limits<Real<T>>::epsilon());

/// Refines x by residuals that are summed in long double, for as long as that gains, and gives the error that
/// is left. The bound is often digits too careful, but this takes many passes over A. Residuals are
/// trusted down to `rounding` times b.
template <class T>
double refine_and_measure(const ScaledMatrix<T>& a, const HostResidual<T>& wide_residual,
                          const HostSolve<T>& solve, const std::vector<T>& b, std::vector<T>& x,
                          double rounding);

/// Of x, if this is the right answer.
template <class T>
double error_against(const std::vector<T>& x, std::vector<T> right, Index n);

/// None for an error of over a tenth.
int digits_for(double error);

}  // namespace tegula::detail
