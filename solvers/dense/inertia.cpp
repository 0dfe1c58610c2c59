#include "solvers/dense/inertia.hpp"

#include "codelets/blas/lapack.hpp"
#include "core/base/scalar.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {

template <class T>
std::vector<double> eigenvalues_of(std::vector<T> a, Index n) {
  std::vector<Real<T>> values(n);
  const auto order = static_cast<lapack_int>(n);
  if (n > 0 && pick<T>(LAPACKE_ssyev, LAPACKE_dsyev, LAPACKE_cheev, LAPACKE_zheev)(
                   LAPACK_COL_MAJOR, 'N', 'L', order, a.data(), order, values.data()) != 0)
    throw TaskFailed("LAPACK's search for eigenvalues failed");
  return {values.begin(), values.end()};
}

template <class T>
std::pair<Inertia, double> inertia_of(std::vector<T> a, Index n) {
  std::vector<lapack_int> swaps(n);
  const auto order = static_cast<lapack_int>(n);
  if (n > 0 && pick<T>(LAPACKE_ssytrf, LAPACKE_dsytrf, LAPACKE_chetrf, LAPACKE_zhetrf)(
                   LAPACK_COL_MAJOR, 'L', order, a.data(), order, swaps.data()) < 0)
    throw TaskFailed("LAPACK's hetrf refused an argument");
  std::vector<double> pivots(n);
  for (Index k = 0; k < n; ++k) {
    pivots[k] = std::real(a[k + k * n]);
    if (swaps[k] > 0) continue;
    // Its pivots of two rows have a negative determinant.
    const double coupling = std::abs(a[k + 1 + k * n]);
    pivots[k + 1] = pivots[k] / coupling * std::real(a[(k + 1) * (n + 1)]) - coupling;
    pivots[k++] = coupling;
  }
  double logarithm = 0;
  for (const double pivot : pivots) logarithm += std::log(std::abs(pivot));
  return {signs_of(pivots), logarithm};
}

#define TEGULA_INSTANTIATE(T)                                            \
  template std::pair<Inertia, double> inertia_of(std::vector<T>, Index); \
  template std::vector<double> eigenvalues_of(std::vector<T>, Index);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
