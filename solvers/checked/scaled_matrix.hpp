#pragma once

#include "solvers/checked/backward_error.hpp"
#include "solvers/checked/host_matrix.hpp"
#include "solvers/checked/norm_estimate.hpp"

namespace tegula::detail {

/// The largest exponent of a weight. Its reciprocal is a normal number too.
template <class T>
constexpr int widest_gain = std::numeric_limits<Real<T>>::max_exponent - 2;

/// S = R A C, whose rows and columns have like sizes. In A, one large row hides the errors of all others, and
/// bad scaling looks like bad condition.
template <class T>
class ScaledMatrix {
 public:
  /// It measures both matrices.
  ScaledMatrix(HostMatrix<T> a, Equilibration weights);
  [[nodiscard]] ScaledMatrix with(Equilibration weights) const;

  [[nodiscard]] const HostMatrix<T>& given() const { return a_; }
  [[nodiscard]] const Equilibration& weights() const { return weights_; }
  /// ‖S‖∞
  [[nodiscard]] double norm() const { return norm_; }
  /// ‖A‖₁, which may overflow, and ‖S‖₁. Unless A is Hermitian, each is a pass over it.
  [[nodiscard]] double given_one_norm() const;
  [[nodiscard]] double one_norm() const;

  /// An answer whose entries all count alike, and whose product with A cannot overflow.
  [[nodiscard]] std::vector<T> random_answer() const;
  /// ‖C⁻¹ x‖∞ of each column.
  [[nodiscard]] std::vector<double> sizes_of(const std::vector<T>& x) const;
  /// Given r = b − A x.
  [[nodiscard]] BackwardErrors backward_errors(const std::vector<T>& x, const std::vector<T>& r,
                                               const std::vector<T>& b) const;
  /// Whether norms can hide the errors of some rows or columns, so that only the componentwise error tells.
  [[nodiscard]] bool is_uneven() const;

 private:
  void measure_scaled();

  HostMatrix<T> a_;
  Equilibration weights_;
  std::vector<double> inverse_columns_;
  double norm_ = 0;
  RowSums sums_;
};

/// For each right-hand side, the power of two that keeps it, its answer and its residual the furthest from
/// overflow and underflow. A subnormal residual would pass any check.
template <class T>
std::vector<int> exponents_for(const Equilibration& weights, const std::vector<T>& b);

/// Whether weights range over more than a factor of 1000.
bool are_uneven(const std::vector<double>& weights);

inline std::vector<double> reciprocals(std::vector<double> weights) {
  for (double& weight : weights) weight = 1 / weight;
  return weights;
}

}  // namespace tegula::detail
