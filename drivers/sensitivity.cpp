#include "tegula/drivers/sensitivity.hpp"

#include "tegula/solvers/arguments.hpp"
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
Sensitivity<T>::Sensitivity(const GivenMatrix<T>& a, const Equilibration& weights, const HostSolve<T>& solve)
    : a_(a), rows_(weights.rows), inverse_columns_(reciprocals(weights.columns)) {
  const Index n = a.order();
  if (n == 0) return;
  const Tiles<T> tiles = input(a.matrix());
  const Scaling<T> scaling(tiles, weights);
  const Scaling<T> of_transpose = scaling.seen(as_transpose);
  const bool hermitian = is_hermitian(tiles.structure());
  scaled_norm_ = std::ranges::max(row_norms_of(tiles, Join::sum, &scaling));
  const double scaled_one_norm =
      hermitian && weights.rows == weights.columns
          ? scaled_norm_
          : std::ranges::max(row_norms_of(tiles.transpose(), Join::sum, &of_transpose));
  const double one_norm = hermitian ? a.norm() : norm(a.matrix(), Norm::one).get();
  const std::vector<double> inverse_rows = reciprocals(rows_);
  const std::vector<double> norms = estimate_norms({WeightedInverse::relative_to(one_norm, n),
                                                    {inverse_columns_, false, inverse_rows},
                                                    {inverse_rows, !hermitian, std::vector<double>(n, 1)}},
                                                   solve);
  condition_ = std::max(1.0, norms[0]);
  scaled_condition_ = scaled_one_norm * norms[1];
  gain_ = norms[2];
}

// The error is A⁻¹ r, and r itself is known only to a rounding of |A| |x|, which is R⁻¹ |S| |C⁻¹ x|.
template <class T>
int Sensitivity<T>::digits(const std::vector<T>& x, const std::vector<T>& r) const {
  constexpr double rounding = std::numeric_limits<double>::epsilon();
  const std::vector<double> of_x = a_.largest_in(x);
  const std::vector<double> of_scaled_x = a_.largest_in(x, inverse_columns_);
  const std::vector<double> of_scaled_r = a_.largest_in(r, rows_);
  double error = rounding;
  for (std::size_t j = 0; j < of_x.size(); ++j) {
    if (of_x[j] > 0)
      error = joined(Join::maximum, error,
                     (of_scaled_r[j] + rounding * scaled_norm_ * of_scaled_x[j]) / of_x[j] * gain_);
  }
  return error < 1 ? static_cast<int>(-std::log10(error)) : 0;
}

template class Sensitivity<double>;
template class Sensitivity<Complex>;

}  // namespace tegula::detail
