#include "solvers/checked/host_refinement.hpp"

#include "solvers/checked/forward_error.hpp"
#include "solvers/checked/host_vectors.hpp"

namespace tegula::detail {

template <class T>
Refining<T> refine_until(const std::function<bool(const Refining<T>&)>& is_done, const HostMatrix<T>& a,
                         const HostSolve<T>& solve, const std::vector<T>& b, std::vector<T>& x,
                         double rounding) {
  Refining<T> now{a.residual(x, b)};
  for (std::vector<T>& r = now.residual; !is_done(now); r = a.residual(x, b), ++now.steps) {
    for (std::size_t k = 0; k < r.size(); ++k)
      r[k] = std::abs(r[k]) <= rounding * std::abs(b[k]) ? T{} : r[k];
    solve(r, Op::none);
    std::ranges::transform(x, r, x.begin(), std::plus{});
    now.changes = column_norms(Join::maximum, r, a.order);
  }
  return now;
}

template <class T>
Refined<T> refine_on_host(const ScaledMatrix<T>& a, const HostSolve<T>& solve, const std::vector<T>& b,
                          std::vector<T>& x, double bound) {
  constexpr int most_steps = 10;
  const bool is_uneven = a.is_uneven();
  BackwardErrors errors;
  std::optional<RowTerms<T>> terms;
  double componentwise = is_uneven ? HUGE_VAL : 0;
  const auto is_even = [&] { return componentwise <= 4 * bound; };
  const auto is_done = [&](const Refining<T>& now) {
    errors = a.backward_errors(x, now.residual, b);
    // By the last x's terms, since an entry that is all error keeps its row's ratio near 1 while it shrinks.
    const bool has_gained = !terms || terms->backward_error(now.residual) < componentwise / 2;
    if (is_uneven) componentwise = terms.emplace(a.given(), x, b).backward_error(now.residual);
    const bool is_last = now.steps == most_steps;
    if (errors.required() <= bound) return is_even() || is_last || !has_gained;
    if (std::isnan(errors.required()) || is_last) throw_for_backward_error(errors.required(), bound);
    return false;
  };
  return {refine_until<T>(is_done, a.given(), solve, b, x, is_uneven ? bound / 8 : 0), errors, is_even()};
}

template <class T>
Refined<T> refine_in_range(const ScaledMatrix<T>& a, const HostSolve<T>& solve, std::vector<T> b,
                           std::vector<T>& x) {
  const double bound = DoubleScalar<T> ? largest_backward_error : largest_backward_error_in_single;
  const std::vector<int> exponents = exponents_for(a.weights(), b);
  scale_columns(b, exponents);
  scale_columns(x, exponents);
  Refined<T> refined = refine_on_host(a, solve, b, x, bound);
  if (!refined.is_even) {
    const ErrorBound error = error_bound(a, x, refined.residual, b);
    if (digits_for(error.factor * estimate_norms({error.inverse}, solve)[0]) == 0)
      throw NumericalFailure("after refinement, some rows have errors that may leave x no right digit");
  }
  if (!(unscale_answers(x, exponents) <= bound)) throw_for_backward_error(NAN);
  return refined;
}

#define TEGULA_INSTANTIATE(T)                                                                             \
  template Refining<T> refine_until(const std::function<bool(const Refining<T>&)>&, const HostMatrix<T>&, \
                                    const HostSolve<T>&, const std::vector<T>&, std::vector<T>&, double); \
  template Refined<T> refine_on_host(const ScaledMatrix<T>&, const HostSolve<T>&, const std::vector<T>&,  \
                                     std::vector<T>&, double);                                            \
  template Refined<T> refine_in_range(const ScaledMatrix<T>&, const HostSolve<T>&, std::vector<T>,        \
                                      std::vector<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
