#include "solvers/checked/forward_error.hpp"

#include "solvers/checked/condition.hpp"
#include "solvers/checked/host_refinement.hpp"

namespace tegula::detail {
template <class T>
RowTerms<T>::RowTerms(const HostMatrix<T>& a, const std::vector<T>& x, const std::vector<T>& b)
    : n_(a.order), shares_(column_norms(Join::maximum, x, n_)) {
  for (const double size : shares_) size_ = size > 0 ? std::min(size_, size) : size_;
  for (double& share : shares_) share = share > 0 ? size_ / share : 0;
  const Equilibration by_x{std::vector<double>(n_, 1), joined_columns(x)};
  sums_ = a.row_norms(Join::sum, Op::none, &by_x);
  const std::vector<double> of_b = joined_columns(b);
  for (Index i = 0; i < n_; ++i) sums_[i] += of_b[i] + 4 * std::numeric_limits<Real<T>>::min();
}

template <class T>
std::vector<double> RowTerms<T>::joined_columns(const std::vector<T>& vectors) const {
  std::vector<double> largest(n_);
  for (Index top = 0; top < std::ssize(vectors); top += n_) {
    const double share = shares_[top / n_];
    for (Index i = 0; i < n_; ++i) largest[i] = std::max(largest[i], share * std::abs(vectors[top + i]));
  }
  return largest;
}

template <class T>
double RowTerms<T>::backward_error(const std::vector<T>& r) const {
  return worst_ratio(joined_columns(r), sums_);
}

template <class T>
ErrorBound error_bound(const ScaledMatrix<T>& a, const std::vector<T>& x, const std::vector<T>& r,
                       const std::vector<T>& b, double rounding) {
  const Index n = a.given().order;
  const std::vector<double> of_b = column_norms(Join::maximum, b, n);
  const std::vector<double> of_x = column_norms(Join::maximum, x, n);
  for (std::size_t j = 0; j < of_x.size(); ++j) {
    if (of_x[j] == 0 && of_b[j] > 0) return {scaled_inverse(a), HUGE_VAL};
  }
  const RowTerms<T> terms(a.given(), x, b);
  if (std::isinf(terms.size_of_x())) return {scaled_inverse(a), 0};
  std::vector<double> errors = terms.joined_columns(r);
  for (Index i = 0; i < n; ++i) errors[i] = 2 * errors[i] / rounding + terms.sums()[i];
  return {{std::move(errors), !a.given().hermitian, std::vector<double>(n, 1 / terms.size_of_x())}, rounding};
}

template <class T>
double refine_and_measure(const ScaledMatrix<T>& a, const HostResidual<T>& wide_residual,
                          const HostSolve<T>& solve, const std::vector<T>& b, std::vector<T>& x,
                          double rounding) {
  constexpr int most_steps = 60;
  // The steps that are not taken, and the luck of the last one.
  constexpr double margin = 4;
  HostMatrix<T> wide = a.given();
  wide.residual = wide_residual;
  std::vector<double> before(x.size() / wide.order, HUGE_VAL);
  const auto is_done = [&](const Refining<T>& now) {
    const std::vector<double> of_x = column_norms(Join::maximum, x, wide.order);
    bool gains = now.steps == 0;
    for (std::size_t j = 0; j < now.changes.size(); ++j) {
      const double change = now.changes[j];
      gains = gains || (change > std::numeric_limits<Real<T>>::epsilon() * of_x[j] && change < before[j] / 2);
      before[j] = change;
    }
    return !gains || now.steps == most_steps;
  };
  const Refining<T> last = refine_until<T>(is_done, wide, solve, b, x, rounding);
  // A solve in single precision loses the rows that are too small for its range, and so takes no step there.
  if (!(a.backward_errors(x, last.residual, b).by_rows <=
        (DoubleScalar<T> ? 100 * largest_backward_error : largest_backward_error_in_single)))
    return HUGE_VAL;
  const double change = worst_ratio(last.changes, column_norms(Join::maximum, x, wide.order));
  const ErrorBound rest = error_bound(a, x, {}, b, rounding);
  return margin * change + rest.factor * estimate_norms({rest.inverse}, solve)[0];
}

template <class T>
double error_against(const std::vector<T>& x, std::vector<T> right, Index n) {
  const std::vector<double> sizes = column_norms(Join::maximum, right, n);
  std::ranges::transform(x, right, right.begin(), std::minus{});
  return worst_ratio(column_norms(Join::maximum, right, n), sizes);
}

int digits_for(double error) {
  return error < 1 ? static_cast<int>(-std::log10(std::max(error, std::numeric_limits<double>::epsilon())))
                   : 0;
}

#define TEGULA_INSTANTIATE(T)                                                                             \
  template ErrorBound error_bound(const ScaledMatrix<T>&, const std::vector<T>&, const std::vector<T>&,   \
                                  const std::vector<T>&, double);                                         \
  template double refine_and_measure(const ScaledMatrix<T>&, const HostResidual<T>&, const HostSolve<T>&, \
                                     const std::vector<T>&, std::vector<T>&, double);                     \
  template class RowTerms<T>;                                                                             \
  template double error_against(const std::vector<T>&, std::vector<T>, Index);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
