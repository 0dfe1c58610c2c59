#include <cblas.h>

#include <cmath>
#include <limits>
#include <string>

#include "codelets/blas/halving.hpp"
#include "codelets/blas/lapack.hpp"
#include "core/machine/openblas.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

// trsm halves its triangle down to this size.
constexpr int largest_whole = 48;
constexpr int granule = 16;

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
  static_assert(std::is_same_v<Device, Cpu>);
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
void Blas<Device, T>::trsm(Device& device, Side side, Triangular shape, Input a, Block<T> b) {
  const CBLAS_DIAG diagonal = shape.unit ? CblasUnit : CblasNonUnit;
  if (side == Side::left && b.columns() == 1) {
    openblas<pick<T>(cblas_strsv, cblas_dtrsv, cblas_ctrsv, cblas_ztrsv)>(CblasColMajor, code(shape.triangle),
                                                                          code(a.orientation), diagonal,
                                                                          b.rows(), a.data, a.ld, b.data, 1);
    return;
  }
  // OpenBLAS's trsm runs at a fraction of its gemm's rate, so halving gives most of the work to gemm.
  if (a.rows() > largest_whole) return solve_by_halves(device, side, shape, a, b, granule);
  const T one = 1;
  openblas<pick<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)>(
      CblasColMajor, code(side), code(shape.triangle), code(a.orientation), diagonal, b.rows(), b.columns(),
      scalar(one), a.data, a.ld, b.data, b.ld);
}

template <class Device, class T>
void Blas<Device, T>::trsv(Device& device, const TiledTriangle<T>& a, const std::vector<Block<T>>& b) {
  for (const auto& [i, j, tile] : a.tiles) {
    if (i == j) {
      trsm(device, Side::left, a.seen.seen(tile.orientation), tile, b[i]);
    } else {
      (b[i].columns() == 1 ? gemv : gemm)(device, -1, tile, b[j].read_only(), 1, b[i]);
    }
  }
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
  openblas<pick<T>(cblas_strmm, cblas_dtrmm, cblas_ctrmm, cblas_ztrmm)>(
      CblasColMajor, code(side), code(triangle), CblasNoTrans, CblasNonUnit, c.rows(), c.columns(),
      scalar(one), a.data, a.ld, c.data, c.ld);
}

template <class Device, class T>
void Blas<Device, T>::hemm(Device& /*device*/, Side side, Triangle triangle, T alpha, Input a, Input b,
                           T beta, Block<T> c) {
  openblas<pick<T>(cblas_ssymm, cblas_dsymm, cblas_chemm, cblas_zhemm)>(
      CblasColMajor, code(side), code(triangle), c.rows(), c.columns(), scalar(alpha), a.data, a.ld, b.data,
      b.ld, scalar(beta), c.data, c.ld);
}

template <class Device, class T>
void Blas<Device, T>::her2k(Device& /*device*/, Triangle triangle, Real<T> alpha, Input a, Input b,
                            Block<T> c) {
  const T scale = alpha;
  openblas<pick<T>(cblas_ssyr2k, cblas_dsyr2k, cblas_cher2k, cblas_zher2k)>(
      CblasColMajor, code(triangle), code(a.orientation), c.rows(), a.columns(), scalar(scale), a.data, a.ld,
      b.data, b.ld, 1, c.data, c.ld);
}

template <class Device, class T>
void Blas<Device, T>::syr2k(Device& /*device*/, Triangle triangle, T alpha, Input a, Input b, Block<T> c) {
  const T one = 1;
  openblas<pick<T>(cblas_ssyr2k, cblas_dsyr2k, cblas_csyr2k, cblas_zsyr2k)>(
      CblasColMajor, code(triangle), code(a.orientation), c.rows(), a.columns(), scalar(alpha), a.data, a.ld,
      b.data, b.ld, scalar(one), c.data, c.ld);
}

template <class Device, class T>
void Blas<Device, T>::herk(Device& /*device*/, Triangle triangle, Real<T> alpha, Input a, Real<T> beta,
                           Block<T> c) {
  openblas<pick<T>(cblas_ssyrk, cblas_dsyrk, cblas_cherk, cblas_zherk)>(
      CblasColMajor, code(triangle), code(a.orientation), c.rows(), a.columns(), alpha, a.data, a.ld, beta,
      c.data, c.ld);
}

template <class Device, class T>
void Blas<Device, T>::gemm(Device& /*device*/, T alpha, Input a, Input b, T beta, Block<T> c) {
  openblas<pick<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)>(
      CblasColMajor, code(a.orientation), code(b.orientation), c.rows(), c.columns(), a.columns(),
      scalar(alpha), a.data, a.ld, b.data, b.ld, scalar(beta), c.data, c.ld);
}

template <class Device, class T>
void Blas<Device, T>::gemv(Device& /*device*/, T alpha, Input a, Input x, T beta, Block<T> y) {
  // Some OpenBLAS versions multiply the old y by a zero beta, which keeps a NaN.
  for (int i = 0; beta == T{} && i < y.rows(); ++i) y(i, 0) = 0;
  openblas<pick<T>(cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv)>(
      CblasColMajor, code(a.orientation), a.stored_rows, a.stored_columns, scalar(alpha), a.data, a.ld,
      x.data, stride(x), scalar(beta), y.data, stride(y));
}

template <class Device, class T>
void Blas<Device, T>::two_sided_product(Device& device, T alpha, Input a, BothWays<Input> x,
                                        BothWays<Block<T>> y) {
  // Few enough to be still in the cache for their second use.
  constexpr int columns_at_once = 32;
  const int sides = x.down.columns();
  const auto multiply = sides == 1 ? gemv : gemm;
  for (int j = 0; j < a.columns(); j += columns_at_once) {
    const int count = std::min(columns_at_once, a.columns() - j);
    const Input columns = a.part(0, j, a.rows(), count);
    multiply(device, alpha, columns, x.across.part(j, 0, count, sides), 1, y.down);
    multiply(device, alpha, columns.seen(as_adjoint<T>), x.down, 1, y.across.part(j, 0, count, sides));
  }
}

#define TEGULA_INSTANTIATE(T) template struct Blas<Cpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
