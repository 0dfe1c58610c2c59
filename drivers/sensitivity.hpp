#pragma once

#include "tegula/drivers/given_matrix.hpp"
#include "tegula/solvers/equilibration.hpp"
#include "tegula/solvers/norm_estimate.hpp"

namespace tegula::detail {

/// Estimates of how much errors in A and b can change an answer. Those in S = R A C, whose rows and columns
/// have like sizes, stay small where A is only badly scaled.
template <class T>
class Sensitivity {
 public:
  Sensitivity(const GivenMatrix<T>& a, const Equilibration& weights, const HostSolve<T>& solve);

  /// Both in the 1-norm.
  [[nodiscard]] double condition() const { return condition_; }
  [[nodiscard]] double scaled_condition() const { return scaled_condition_; }
  /// How many of x's are right, relative to its largest entry and in the worst column, given its residual.
  [[nodiscard]] int digits(const std::vector<T>& x, const std::vector<T>& r) const;

 private:
  const GivenMatrix<T>& a_;
  std::vector<double> rows_;
  std::vector<double> inverse_columns_;
  double condition_ = 1;
  double scaled_condition_ = 1;
  /// ‖S‖∞ and ‖A⁻¹ R⁻¹‖∞.
  double scaled_norm_ = 0;
  double gain_ = 0;
};

}  // namespace tegula::detail
