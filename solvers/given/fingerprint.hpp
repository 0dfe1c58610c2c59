#pragma once

#include "solvers/checked/host_vectors.hpp"
#include "solvers/given/given_matrix.hpp"
#include "tegula/solver.hpp"

namespace tegula::detail {

template <class T>
Fingerprint fingerprint_of(const HostMatrix<T>& a) {
  const std::vector<T> product =
      a.residual(random_vectors<T>(std::vector<double>(a.order, 1), 1), std::vector<T>(a.order));
  // Another kind of worker may sum in another order.
  const double rounding = 8 * std::sqrt(a.order) * std::numeric_limits<Real<T>>::epsilon();
  const double underflow = static_cast<double>(a.order) * std::numeric_limits<Real<T>>::denorm_min();
  std::vector<double> slack = a.row_norms(Join::sum, Op::none, nullptr);
  for (Index i = 0; i < a.order; ++i)
    slack[i] = is_finite_number(product[i]) ? rounding * slack[i] + underflow : HUGE_VAL;
  return {{product.begin(), product.end()}, std::move(slack)};
}

}  // namespace tegula::detail
