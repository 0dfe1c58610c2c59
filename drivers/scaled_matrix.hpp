#pragma once

#include "tegula/drivers/given_matrix.hpp"
#include "tegula/solvers/equilibration.hpp"
#include "tegula/solvers/norm_estimate.hpp"

namespace tegula::detail {

/// Estimates of how much errors in A and b can change an answer.
struct Sensitivity {
  /// Of A, unless its norm overflows, and of S, in the 1-norm.
  std::optional<double> condition = 1;
  double scaled_condition = 1;
  /// ‖A⁻¹ R⁻¹‖∞
  double gain = 0;
};

/// S = R A C, whose rows and columns have like sizes. In A, one large row hides the errors of all others, and
/// bad scaling looks like bad condition.
template <class T>
class ScaledMatrix {
 public:
  ScaledMatrix(const GivenMatrix<T>& a, Equilibration weights);

  /// An answer whose entries all count alike, and whose product with A cannot overflow.
  [[nodiscard]] std::vector<T> random_answer() const;
  /// That of the scaled system, given r = b − A x.
  [[nodiscard]] double backward_error(const std::vector<T>& x, const std::vector<T>& r,
                                      const std::vector<T>& b) const;
  [[nodiscard]] Sensitivity sensitivity(const HostSolve<T>& solve) const;
  /// How many of x's are right, relative to its largest entry and in the worst column.
  [[nodiscard]] int digits(const Sensitivity& sensitivity, const std::vector<T>& x,
                           const std::vector<T>& r) const;

 private:
  /// ‖S‖∞ or ‖Sᵀ‖∞.
  [[nodiscard]] double norm_of(Op op) const;

  const GivenMatrix<T>& a_;
  Equilibration weights_;
  std::vector<double> inverse_columns_;
  double norm_;
};

}  // namespace tegula::detail
