#include "codelets/blas/lapack.hpp"
#include "codelets/lstsq/reflectors.hpp"

namespace tegula::detail {

template <class Device, class T>
void Reflectors<Device, T>::factor_slice(Device& /*device*/, Block<T> a, Block<T> r, Block<T> t) {
  // It can only report a wrong size.
  pick<T>(LAPACKE_sgeqrt3_work, LAPACKE_dgeqrt3_work, LAPACKE_cgeqrt3_work, LAPACKE_zgeqrt3_work)(
      LAPACK_COL_MAJOR, a.rows(), a.columns(), a.data, a.ld, t.data, t.ld);
  for (int j = 0; j < a.columns(); ++j) {
    for (int i = 0; i <= j; ++i) r(i, j) = std::exchange(a(i, j), i == j ? T{1} : T{0});
  }
}

#define TEGULA_INSTANTIATE(T) template struct Reflectors<Cpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
