#pragma once

#include "tests/support/catch.hpp"
#include "tests/support/general.hpp"
#include "tests/support/kernels.hpp"

namespace tegula::test {

inline const KernelFormula exponential{.kernel = Kernel::exponential, .length = 0.3, .diagonal = 1e-3};
inline constexpr UlvOptions small_cells{.leaf = 24, .rank = 12};

template <class T>
KernelMatrix<T> kernel_at(const Cloud& cloud, const KernelFormula& formula) {
  return {shared_runtime(), cloud.coordinates, cloud.dimensions, formula};
}

// The residual that it reports must be the true one.
template <class T>
KernelConvergence check_solves(Ulv<T>& factor, const Cloud& cloud, const KernelFormula& formula,
                               Index columns = 1, double tolerance = 1e-8) {
  const Dense b = random_matrix(cloud.count(), columns, complex_type<T>, 5);
  auto x = tiled<T>(shared_runtime(), b, {.tile = 150});
  KernelConvergence outcome = factor.solve(x, {.tolerance = tolerance});
  const double residual = kernel_residual(cloud, formula, dense_of(x), b);
  CHECK(residual <= tolerance);
  CHECK(std::abs(outcome.residual - residual) <= 0.01 * tolerance);
  CHECK(outcome.checked_rows == cloud.count());
  CHECK(std::ssize(outcome.history) == outcome.iterations + 1);
  return outcome;
}

}  // namespace tegula::test
