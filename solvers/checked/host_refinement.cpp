#include "solvers/checked/host_refinement.hpp"

#include "solvers/checked/forward_error.hpp"
#include "solvers/checked/host_vectors.hpp"

namespace tegula::detail {

template <class T>
Refined<T> refine_on_host(const ScaledMatrix<T>& a, const HostSolve<T>& solve, const std::vector<T>& b,
                          std::vector<T>& x, double bound) {
  constexpr int most_steps = 10;
  const bool is_uneven = a.is_uneven();
  Refined<T> result;
  std::optional<RowTerms<T>> terms;
  for (double componentwise = HUGE_VAL;; ++result.steps) {
    std::vector<T>& r = result.residual = a.given().residual(x, b);
    result.errors = a.backward_errors(x, r, b);
    // By the last x's terms, since an entry that is all error keeps its row's ratio near 1 while it shrinks.
    const bool has_gained = !terms || terms->backward_error(r) < componentwise / 2;
    if (is_uneven) componentwise = terms.emplace(a.given(), x, b).backward_error(r);
    result.is_even = !is_uneven || componentwise <= 4 * bound;

    const double required = result.errors.required();
    const bool is_last = result.steps == most_steps;
    if (required <= bound && (result.is_even || is_last || !has_gained)) return result;
    if (std::isnan(required) || is_last) throw_for_backward_error(required, bound);
    if (is_uneven) drop_rounding_errors(r, b, bound / 8);
    solve(r, Op::none);
    std::ranges::transform(x, r, x.begin(), std::plus{});
  }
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

#define TEGULA_INSTANTIATE(T)                                                                            \
  template Refined<T> refine_on_host(const ScaledMatrix<T>&, const HostSolve<T>&, const std::vector<T>&, \
                                     std::vector<T>&, double);                                           \
  template Refined<T> refine_in_range(const ScaledMatrix<T>&, const HostSolve<T>&, std::vector<T>,       \
                                      std::vector<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
