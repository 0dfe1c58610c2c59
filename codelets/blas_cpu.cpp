#include <cblas.h>

#include <array>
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

// Routines on triangles halve them down to this size.
constexpr int largest_whole = 48;

int half_of(int n) {
  constexpr int granule = 16;
  return n / 2 / granule * granule;
}

CBLAS_SIDE code(Side side) { return side == Side::left ? CblasLeft : CblasRight; }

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
void Blas<Device, T>::potrf(Device& /*device*/, Triangle triangle, Block<T> a, Pivots* pivots) {
  const int info =
      pick<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work)(
          LAPACK_COL_MAJOR, triangle == Triangle::lower ? 'L' : 'U', a.rows(), a.data, a.ld);
  if (info < 0) throw TaskFailed("LAPACK's potrf refused argument " + std::to_string(-info));
  *pivots = {};
  // OpenBLAS lets NaN and infinite pivots pass.
  for (int i = 0; i < a.rows(); ++i) {
    const double pivot = std::real(a(i, i));
    pivots->sum_of_logarithms += std::log(pivot);
    if (i + 1 != info && pivot > 0 && std::isfinite(pivot)) continue;
    a(i, i) = std::numeric_limits<Real<T>>::quiet_NaN();
    pivots->first_bad = i + 1;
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
  if (const int n = a.rows(); n > largest_whole) {
    const int half = half_of(n);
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
      CblasColMajor, code(side), code(triangle), code(a.orientation), CblasNonUnit, b.rows(), b.columns(),
      scalar(one), a.data, a.ld, b.data, b.ld);
}

template <class Device, class T>
void Blas<Device, T>::trtri(Device& device, Triangle triangle, Input a, Block<T> b) {
  Entrywise<Device, T>::add(device, 1, a, {false, triangle, false}, 0, b);
  // A factor has no zero on its diagonal, which is all that this could report.
  pick<T>(LAPACKE_strtri_work, LAPACKE_dtrtri_work, LAPACKE_ctrtri_work, LAPACKE_ztrtri_work)(
      LAPACK_COL_MAJOR, triangle == Triangle::lower ? 'L' : 'U', 'N', b.rows(), b.data, b.ld);
}

template <class Device, class T>
void Blas<Device, T>::trmm(Device& /*device*/, Side side, Triangle triangle, Input a, Input b, Block<T> c) {
  for (int j = 0; j < c.columns(); ++j) std::copy_n(&b(0, j), c.rows(), &c(0, j));
  const T one = 1;
  pick<T>(cblas_strmm, cblas_dtrmm, cblas_ctrmm, cblas_ztrmm)(
      CblasColMajor, code(side), code(triangle), CblasNoTrans, CblasNonUnit, c.rows(), c.columns(),
      scalar(one), a.data, a.ld, c.data, c.ld);
}

template <class Device, class T>
void Blas<Device, T>::hemm(Device& /*device*/, Side side, Triangle triangle, T alpha, Input a, Input b,
                           T beta, Block<T> c) {
  pick<T>(cblas_ssymm, cblas_dsymm, cblas_chemm, cblas_zhemm)(CblasColMajor, code(side), code(triangle),
                                                              c.rows(), c.columns(), scalar(alpha), a.data,
                                                              a.ld, b.data, b.ld, scalar(beta), c.data, c.ld);
}

// OpenBLAS has this only from 0.3.22 on.
template <class Device, class T>
void Blas<Device, T>::gemmt(Device& device, Triangle triangle, Real<T> alpha, Input a, Input b, Real<T> beta,
                            Block<T> c) {
  const int n = c.rows();
  const auto rows = [](Input block, int first, int count) {
    return block.part(first, 0, count, block.columns());
  };
  if (n > largest_whole) {
    const int top = half_of(n);
    const int rest = n - top;
    gemmt(device, triangle, alpha, rows(a, 0, top), rows(b, 0, top), beta, c.part(0, 0, top, top));
    if (triangle == Triangle::lower) {
      gemm(device, alpha, rows(a, top, rest), rows(b, 0, top).seen(as_adjoint<T>), beta,
           c.part(top, 0, rest, top));
    } else {
      gemm(device, alpha, rows(a, 0, top), rows(b, top, rest).seen(as_adjoint<T>), beta,
           c.part(0, top, top, rest));
    }
    gemmt(device, triangle, alpha, rows(a, top, rest), rows(b, top, rest), beta,
          c.part(top, top, rest, rest));
    return;
  }
  std::array<T, largest_whole * largest_whole> entries{};
  const Block<T> product{entries.data(), n, n, n, {}};
  gemm(device, alpha, a, b.seen(as_adjoint<T>), 0, product);
  for (int j = 0; j < n; ++j) {
    for (int i = triangle == Triangle::lower ? j : 0; i < (triangle == Triangle::lower ? n : j + 1); ++i) {
      const T sum = beta == 0 ? product(i, j) : product(i, j) + beta * c(i, j);
      c(i, j) = i == j ? std::real(sum) : sum;
    }
  }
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
