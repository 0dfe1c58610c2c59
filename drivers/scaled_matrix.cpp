#include "tegula/drivers/scaled_matrix.hpp"

#include <random>

#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/backward_error.hpp"
#include "tegula/solvers/scaling.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

std::vector<double> reciprocals(std::vector<double> weights) {
  for (double& weight : weights) weight = 1 / weight;
  return weights;
}

}  // namespace

template <class T>
ScaledMatrix<T>::ScaledMatrix(const GivenMatrix<T>& a, Equilibration weights)
    : a_(a),
      weights_(std::move(weights)),
      inverse_columns_(reciprocals(weights_.columns)),
      norm_(norm_of(Op::none)) {}

template <class T>
double ScaledMatrix<T>::norm_of(Op op) const {
  const Scaling<T> scaling = Scaling<T>(input(a_.matrix()), weights_).seen(orientation_of<T>(op));
  return a_.order() == 0 ? 0 : std::ranges::max(row_norms_of(input(a_.matrix(), op), Join::sum, &scaling));
}

template <class T>
std::vector<T> ScaledMatrix<T>::random_answer() const {
  std::vector<T> x = a_.vectors(1);
  std::mt19937 same_on_all_ranks(1);
  for (Index i = 0; i < a_.order(); ++i)
    x[i] = std::uniform_real_distribution(-1.0, 1.0)(same_on_all_ranks) / std::max(norm_, 1.0) *
           weights_.columns[i];
  return x;
}

template <class T>
double ScaledMatrix<T>::backward_error(const std::vector<T>& x, const std::vector<T>& r,
                                       const std::vector<T>& b) const {
  return worst_backward_error(norm_, a_.largest_in(r, weights_.rows), a_.largest_in(x, inverse_columns_),
                              a_.largest_in(b, weights_.rows));
}

template <class T>
Sensitivity ScaledMatrix<T>::sensitivity(const HostSolve<T>& solve) const {
  const Index n = a_.order();
  if (n == 0) return {};
  const bool hermitian = is_hermitian(a_.matrix().structure());
  const double one_norm = hermitian ? a_.norm() : norm(a_.matrix(), Norm::one).get();
  const double scaled_one_norm =
      hermitian && weights_.rows == weights_.columns ? norm_ : norm_of(Op::transpose);
  const std::vector<double> inverse_rows = reciprocals(weights_.rows);
  const std::vector<double> norms =
      estimate_norms({WeightedInverse::relative_to(std::isinf(one_norm) ? 1 : one_norm, n),
                      {inverse_columns_, false, inverse_rows},
                      {inverse_rows, !hermitian, std::vector<double>(n, 1)}},
                     solve);
  return {std::isinf(one_norm) ? std::nullopt : std::optional(std::max(1.0, norms[0])),
          scaled_one_norm * norms[1], norms[2]};
}

// The error is A⁻¹ r, and r itself is known only to a rounding of |A| |x|, which is R⁻¹ |S| |C⁻¹ x|.
template <class T>
int ScaledMatrix<T>::digits(const Sensitivity& sensitivity, const std::vector<T>& x,
                            const std::vector<T>& r) const {
  constexpr double rounding = std::numeric_limits<double>::epsilon();
  const std::vector<double> of_x = a_.largest_in(x);
  const std::vector<double> of_scaled_x = a_.largest_in(x, inverse_columns_);
  const std::vector<double> of_scaled_r = a_.largest_in(r, weights_.rows);
  double error = rounding;
  for (std::size_t j = 0; j < of_x.size(); ++j) {
    if (of_x[j] > 0)
      error =
          joined(Join::maximum, error,
                 (of_scaled_r[j] / of_x[j] + of_scaled_x[j] / of_x[j] * rounding * norm_) * sensitivity.gain);
  }
  return error < 1 ? static_cast<int>(-std::log10(error)) : 0;
}

template class ScaledMatrix<double>;
template class ScaledMatrix<Complex>;

}  // namespace tegula::detail
