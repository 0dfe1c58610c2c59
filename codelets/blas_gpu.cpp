#include "tegula/codelets/halving.hpp"
#include "tegula/codelets/kernels.hpp"
#include "tegula/core/gpu.hpp"

namespace tegula::detail {
namespace {

cublasSideMode_t code(Side side) { return side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT; }

cublasFillMode_t code(Triangle triangle) {
  return triangle == Triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

cublasOperation_t code(Orientation orientation) {
  if (!orientation.transposed) return CUBLAS_OP_N;
  return orientation.conjugated ? CUBLAS_OP_C : CUBLAS_OP_T;
}

template <class T>
using CudaScalar = decltype(pick<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

template <class T>
auto* cuda(T* address) {
  using Same = CudaScalar<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Same*, Same*>>(address);
}

// A copy, since CUDA's complex types are more strictly aligned than the standard's.
template <class T>
CudaScalar<T> scalar(T value) {
  if constexpr (is_complex<T>) {
    return {value.real(), value.imag()};
  } else {
    return value;
  }
}

}  // namespace

template <class Device, class T>
void Blas<Device, T>::potrf(Device& device, Triangle triangle, Block<T> a, Pivots* pivots) {
  constexpr cudaDataType type = pick<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(device.solver(), device.solver_parameters(), code(triangle), a.rows(),
                                    type, a.data, a.ld, type, &device_bytes, &host_bytes));
  check(cusolverDnXpotrf(device.solver(), device.solver_parameters(), code(triangle), a.rows(), type, a.data,
                         a.ld, type, device.device_scratch(device_bytes), device_bytes,
                         device.host_scratch(host_bytes), host_bytes, device.info()));
  check_pivots(device.stream(), a, device.info(), pivots);
}

template <class Device, class T>
void Blas<Device, T>::trsm(Device& device, Side side, Triangle triangle, Input a, Block<T> b) {
  if (side == Side::left && b.columns() == 1) {
    check(pick<T>(cublasStrsv, cublasDtrsv, cublasCtrsv, cublasZtrsv)(
        device.blas(), code(triangle), code(a.orientation), CUBLAS_DIAG_NON_UNIT, b.rows(), cuda(a.data),
        a.ld, cuda(b.data), 1));
    return;
  }
  // cuBLAS's trsm takes so many launches that several streams of it run little faster than one. Large leaves
  // save launches, and small ones give more of the work to gemm, which pays if b is wide.
  constexpr int wide = 2048;
  constexpr int small_leaf = 128;
  const Orientation flip{.transposed = side == Side::right};
  const int leaf = b.seen(flip).columns() >= wide ? small_leaf : largest_substitution<T>;
  if (a.rows() > leaf) return solve_by_halves(device, side, triangle, a, b, leaf);
  substitute_in_tile(device.stream(), a.seen(flip).orientation(triangle), a.seen(flip), b.seen(flip));
}

// A solve with the identity takes a fraction of the time of cuSOLVER's trtri. Its side makes b l, and so the
// residual of (l lᴴ)⁻¹, accurate.
template <class Device, class T>
void Blas<Device, T>::trtri(Device& device, Triangle triangle, Input a, Block<T> b) {
  set_identity(device.stream(), b);
  trsm(device, triangle == Triangle::lower ? Side::right : Side::left, triangle, a, b);
}

template <class Device, class T>
void Blas<Device, T>::trmm(Device& device, Side side, Triangle triangle, Input a, Input b, Block<T> c) {
  const auto one = scalar(T{1});
  check(pick<T>(cublasStrmm, cublasDtrmm, cublasCtrmm, cublasZtrmm)(
      device.blas(), code(side), code(triangle), CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, c.rows(), c.columns(),
      &one, cuda(a.data), a.ld, cuda(b.data), b.ld, cuda(c.data), c.ld));
}

template <class Device, class T>
void Blas<Device, T>::hemm(Device& device, Side side, Triangle triangle, T alpha, Input a, Input b, T beta,
                           Block<T> c) {
  // On tiles, cuBLAS's hemm takes up to twice as long as its gemm.
  const int n = a.rows();
  const Block<T> whole{static_cast<T*>(device.device_scratch(sizeof(T) * n * n)), n, n, n, {}};
  Entrywise<Device, T>::add(device, 1, a, {false, triangle, true}, 0, whole);
  side == Side::left ? gemm(device, alpha, whole.read_only(), b, beta, c)
                     : gemm(device, alpha, b, whole.read_only(), beta, c);
}

template <class Device, class T>
void Blas<Device, T>::her2k(Device& device, Triangle triangle, Real<T> alpha, Input a, Input b, Block<T> c) {
  const auto scale = scalar(T{alpha});
  const Real<T> one = 1;
  check(pick<T>(cublasSsyr2k, cublasDsyr2k, cublasCher2k, cublasZher2k)(
      device.blas(), code(triangle), code(a.orientation), c.rows(), a.columns(), &scale, cuda(a.data), a.ld,
      cuda(b.data), b.ld, &one, cuda(c.data), c.ld));
}

template <class Device, class T>
void Blas<Device, T>::herk(Device& device, Triangle triangle, Real<T> alpha, Input a, Real<T> beta,
                           Block<T> c) {
  check(pick<T>(cublasSsyrk, cublasDsyrk, cublasCherk, cublasZherk)(
      device.blas(), code(triangle), code(a.orientation), c.rows(), a.columns(), &alpha, cuda(a.data), a.ld,
      &beta, cuda(c.data), c.ld));
}

template <class Device, class T>
void Blas<Device, T>::gemm(Device& device, T alpha, Input a, Input b, T beta, Block<T> c) {
  const auto scales = std::pair{scalar(alpha), scalar(beta)};
  check(pick<T>(cublasSgemm, cublasDgemm, cublasCgemm, cublasZgemm)(
      device.blas(), code(a.orientation), code(b.orientation), c.rows(), c.columns(), a.columns(),
      &scales.first, cuda(a.data), a.ld, cuda(b.data), b.ld, &scales.second, cuda(c.data), c.ld));
}

template <class Device, class T>
void Blas<Device, T>::gemv(Device& device, T alpha, Input a, Input x, T beta, Block<T> y) {
  const auto scales = std::pair{scalar(alpha), scalar(beta)};
  check(pick<T>(cublasSgemv, cublasDgemv, cublasCgemv, cublasZgemv)(
      device.blas(), code(a.orientation), a.stored_rows, a.stored_columns, &scales.first, cuda(a.data), a.ld,
      cuda(x.data), stride(x), &scales.second, cuda(y.data), stride(y)));
}

#define TEGULA_INSTANTIATE(T) template struct Blas<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
