#include <cblas.h>

#include <cmath>
#include <complex>
#include <limits>
#include <string>

// LAPACKE takes its complex types from these names.
// NOLINTBEGIN(readability-identifier-naming)
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
// NOLINTEND(readability-identifier-naming)
#include <lapacke.h>

#include "tegula/codelets/blas.hpp"
#include "tegula/core/error.hpp"

namespace tegula::detail {
namespace {

CBLAS_UPLO code(Triangle triangle) { return triangle == Triangle::lower ? CblasLower : CblasUpper; }

CBLAS_TRANSPOSE code(Orientation orientation) {
  if (!orientation.transposed) return CblasNoTrans;
  return orientation.conjugated ? CblasConjTrans : CblasTrans;
}

// CBLAS takes real scalars by value and complex ones by address.
template <class T>
auto scalar(const T& value) {
  if constexpr (is_complex<T>) {
    return &value;
  } else {
    return value;
  }
}

}  // namespace

template <class Device, class T>
void Blas<Device, T>::potrf(Device& /*device*/, Triangle triangle, Block<T> a, double* failed) {
  const int info =
      pick<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work)(
          LAPACK_COL_MAJOR, triangle == Triangle::lower ? 'L' : 'U', a.rows(), a.data, a.ld);
  if (info < 0) throw TaskFailed("LAPACK's potrf refused argument " + std::to_string(-info));
  *failed = 0;
  // OpenBLAS lets NaN and infinite pivots pass.
  for (int i = 0; i < a.rows(); ++i) {
    if (i + 1 != info && std::real(a(i, i)) > 0 && std::isfinite(std::real(a(i, i)))) continue;
    a(i, i) = std::numeric_limits<Real<T>>::quiet_NaN();
    *failed = i + 1;
    break;
  }
}

template <class Device, class T>
void Blas<Device, T>::trsm(Device& device, Side side, Triangle triangle, Input a, Block<T> b) {
  if (side == Side::left && b.columns() == 1) {
    pick<T>(cblas_strsv, cblas_dtrsv, cblas_ctrsv, cblas_ztrsv)(
        CblasColMajor, code(triangle), code(a.orientation), CblasNonUnit, b.rows(), a.data, a.ld, b.data, 1);
    return;
  }
  // OpenBLAS's trsm runs at a fraction of its gemm's rate, so halving gives most of the work to gemm.
  constexpr int largest_whole = 48;
  if (const int n = a.rows(); n > largest_whole) {
    constexpr int granule = 16;
    const int half = n / 2 / granule * granule;
    const bool top_first = (a.orientation(triangle) == Triangle::lower) == (side == Side::left);
    const auto [first, first_size] = top_first ? std::pair{0, half} : std::pair{half, n - half};
    const auto [second, second_size] = top_first ? std::pair{half, n - half} : std::pair{0, half};
    const auto of_b = [&](int start, int size) {
      return side == Side::left ? b.part(start, 0, size, b.columns()) : b.part(0, start, b.rows(), size);
    };
    const Block<T> solved = of_b(first, first_size);
    const Block<T> rest = of_b(second, second_size);
    trsm(device, side, triangle, a.part(first, first, first_size, first_size), solved);
    if (side == Side::left) {
      gemm(device, -1, a.part(second, first, second_size, first_size), solved.read_only(), 1, rest);
    } else {
      gemm(device, -1, solved.read_only(), a.part(first, second, first_size, second_size), 1, rest);
    }
    trsm(device, side, triangle, a.part(second, second, second_size, second_size), rest);
    return;
  }
  const T one = 1;
  pick<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)(
      CblasColMajor, side == Side::left ? CblasLeft : CblasRight, code(triangle), code(a.orientation),
      CblasNonUnit, b.rows(), b.columns(), scalar(one), a.data, a.ld, b.data, b.ld);
}

template <class Device, class T>
void Blas<Device, T>::herk(Device& /*device*/, Triangle triangle, Real<T> alpha, Input a, Block<T> c) {
  pick<T>(cblas_ssyrk, cblas_dsyrk, cblas_cherk, cblas_zherk)(CblasColMajor, code(triangle),
                                                              code(a.orientation), c.rows(), a.columns(),
                                                              alpha, a.data, a.ld, 1, c.data, c.ld);
}

template <class Device, class T>
void Blas<Device, T>::gemm(Device& /*device*/, T alpha, Input a, Input b, T beta, Block<T> c) {
  pick<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
      CblasColMajor, code(a.orientation), code(b.orientation), c.rows(), c.columns(), a.columns(),
      scalar(alpha), a.data, a.ld, b.data, b.ld, scalar(beta), c.data, c.ld);
}

template <class Device, class T>
void Blas<Device, T>::gemv(Device& /*device*/, T alpha, Input a, Input x, T beta, Block<T> y) {
  // Some OpenBLAS versions multiply the old y by a zero beta, which keeps a NaN.
  for (int i = 0; beta == T{} && i < y.rows(); ++i) y(i, 0) = 0;
  pick<T>(cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv)(
      CblasColMajor, code(a.orientation), a.stored_rows, a.stored_columns, scalar(alpha), a.data, a.ld,
      x.data, stride(x), scalar(beta), y.data, stride(y));
}

#define TEGULA_INSTANTIATE(T) template struct Blas<Cpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)

}  // namespace tegula::detail
