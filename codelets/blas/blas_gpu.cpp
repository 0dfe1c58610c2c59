#include "codelets/blas/cuda_kernels.hpp"
#include "codelets/blas/halving.hpp"
#include "codelets/blas/uploaded.hpp"
#include "codelets/hierarchical/batched.hpp"
#include "core/device/gpu.hpp"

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

// Our CUDA kernels make whole squares of this many rows.
constexpr int granule = 64;

// Past this size, cuBLAS's higher rate makes up for the launches.
template <class T>
void factor_by_halves(Gpu& gpu, Triangle triangle, Block<T> a) {
  constexpr int largest_whole = 3072;
  const bool lower = triangle == Triangle::lower;
  if (a.rows() <= largest_whole) return factor_tile(gpu, lower ? a : a.seen(as_adjoint<T>));
  const int half = half_of(a.rows(), granule);
  const int rest = a.rows() - half;
  const Block<T> first = a.part(0, 0, half, half);
  const Block<T> beside = lower ? a.part(half, 0, rest, half) : a.part(0, half, half, rest);
  const Block<T> second = a.part(half, half, rest, rest);
  factor_by_halves(gpu, triangle, first);
  Blas<Gpu, T>::trsm(gpu, lower ? Side::right : Side::left, triangle, first.read_only().seen(as_adjoint<T>),
                     beside);
  Blas<Gpu, T>::herk(gpu, triangle, -1, (lower ? beside : beside.seen(as_adjoint<T>)).read_only(), 1, second);
  factor_by_halves(gpu, triangle, second);
}

// Up to this many blocks go one by one: they are then large, and the batched routines are for small ones.
constexpr int few_blocks = 2;

template <class T>
void multiply_at_once(Gpu& gpu, T alpha, const std::vector<BlockProduct<T>>& products, T beta) {
  const auto count = static_cast<int>(products.size());
  if (count <= few_blocks) {
    for (const auto& [a, b, c] : products) Blas<Gpu, T>::gemm(gpu, alpha, a, b, beta, c);
    return;
  }
  std::vector<CudaScalar<T>*> addresses(3 * products.size());
  for (int k = 0; k < count; ++k) {
    addresses[k] = cuda(const_cast<T*>(products[k].a.data));
    addresses[count + k] = cuda(const_cast<T*>(products[k].b.data));
    addresses[2 * count + k] = cuda(products[k].c.data);
  }
  const Uploaded<CudaScalar<T>*> listed(gpu.stream(), addresses);
  const auto scales = std::pair{scalar(alpha), scalar(beta)};
  const auto& [a, b, c] = products[0];
  check(pick<T>(0, TEGULA_CUBLAS(DgemmBatched), 0, TEGULA_CUBLAS(ZgemmBatched))(
      gpu.blas(), code(a.orientation), code(b.orientation), c.rows(), c.columns(), a.columns(), &scales.first,
      listed.data(), a.ld, listed.data() + count, b.ld, &scales.second, listed.data() + 2 * count, c.ld,
      count));
}

}  // namespace

template <class Device, class T>
void Blas<Device, T>::potrf(Device& device, Triangle triangle, Block<T> a, Pivots* pivots) {
  factor_by_halves(device, triangle, a);
  check_positive_pivots(device, a.read_only(), pivots);
}

template <class Device, class T>
void Blas<Device, T>::trsm(Device& device, Side side, Triangular shape, Input a, Block<T> b) {
  // Our CUDA kernel runs at half the rate of gemm, which halving gives most of the work to.
  constexpr int leaf = 512;
  const Orientation to_left{.transposed = side == Side::right};
  const Orientation to_right{.transposed = side == Side::left};
  if (b.seen(to_left).columns() <= few_columns) {
    const Input left = a.seen(to_left);
    return trsv(device, {shape.seen(left.orientation), {{0, 0, left}}}, {b.seen(to_left)});
  }
  if (a.rows() > leaf) return solve_by_halves(device, side, shape, a, b, granule);
  divide_by_tile(device, shape.seen(a.seen(to_right).orientation), a.seen(to_right), b.seen(to_right));
}

template <class Device, class T>
void Blas<Device, T>::trsv(Device& device, const TiledTriangle<T>& a, const std::vector<Block<T>>& b) {
  substitute_in_tiles(device, a, b);
}

template <class Device, class T>
void Blas<Device, T>::trtri(Device& device, Triangle triangle, Input a, Block<T> b) {
  const Orientation flip{.transposed = triangle == Triangle::upper};
  invert_tile(device, a.seen(flip), b.seen(flip));
}

template <class Device, class T>
void Blas<Device, T>::trmm(Device& device, Side side, Triangle triangle, Input a, Input b, Block<T> c) {
  const auto one = scalar(T{1});
  check(TEGULA_CUBLAS_FOR(T, Strmm, Dtrmm, Ctrmm, Ztrmm)(
      device.blas(), code(side), code(triangle), CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, c.rows(), c.columns(),
      &one, cuda(a.data), a.ld, cuda(b.data), b.ld, cuda(c.data), c.ld));
}

template <class Device, class T>
void Blas<Device, T>::hemm(Device& device, Side side, Triangle triangle, T alpha, Input a, Input b, T beta,
                           Block<T> c) {
  if (side == Side::left && b.columns() <= few_columns)
    return multiply_both_ways(device, triangle, alpha, a, {b, b}, beta, {c, c});
  // On tiles, cuBLAS's hemm takes up to twice as long as its gemm.
  const Block<T> whole = scratch_block<T>(device, a.rows(), a.rows());
  Entrywise<Device, T>::add(device, 1, a, {false, triangle, true}, 0, whole);
  side == Side::left ? gemm(device, alpha, whole.read_only(), b, beta, c)
                     : gemm(device, alpha, b, whole.read_only(), beta, c);
}

template <class Device, class T>
void Blas<Device, T>::her2k(Device& device, Triangle triangle, Real<T> alpha, Input a, Input b, Block<T> c) {
  const auto scale = scalar(T{alpha});
  const Real<T> one = 1;
  check(TEGULA_CUBLAS_FOR(T, Ssyr2k, Dsyr2k, Cher2k, Zher2k)(
      device.blas(), code(triangle), code(a.orientation), c.rows(), a.columns(), &scale, cuda(a.data), a.ld,
      cuda(b.data), b.ld, &one, cuda(c.data), c.ld));
}

template <class Device, class T>
void Blas<Device, T>::syr2k(Device& device, Triangle triangle, T alpha, Input a, Input b, Block<T> c) {
  const auto scales = std::pair{scalar(alpha), scalar(T{1})};
  check(TEGULA_CUBLAS_FOR(T, Ssyr2k, Dsyr2k, Csyr2k, Zsyr2k)(
      device.blas(), code(triangle), code(a.orientation), c.rows(), a.columns(), &scales.first, cuda(a.data),
      a.ld, cuda(b.data), b.ld, &scales.second, cuda(c.data), c.ld));
}

template <class Device, class T>
void Blas<Device, T>::herk(Device& device, Triangle triangle, Real<T> alpha, Input a, Real<T> beta,
                           Block<T> c) {
  check(TEGULA_CUBLAS_FOR(T, Ssyrk, Dsyrk, Cherk, Zherk)(device.blas(), code(triangle), code(a.orientation),
                                                         c.rows(), a.columns(), &alpha, cuda(a.data), a.ld,
                                                         &beta, cuda(c.data), c.ld));
}

template <class Device, class T>
void Blas<Device, T>::gemm(Device& device, T alpha, Input a, Input b, T beta, Block<T> c) {
  const auto scales = std::pair{scalar(alpha), scalar(beta)};
  check(TEGULA_CUBLAS_FOR(T, Sgemm, Dgemm, Cgemm, Zgemm)(
      device.blas(), code(a.orientation), code(b.orientation), c.rows(), c.columns(), a.columns(),
      &scales.first, cuda(a.data), a.ld, cuda(b.data), b.ld, &scales.second, cuda(c.data), c.ld));
}

template <class Device, class T>
void Blas<Device, T>::gemv(Device& device, T alpha, Input a, Input x, T beta, Block<T> y) {
  const auto scales = std::pair{scalar(alpha), scalar(beta)};
  check(TEGULA_CUBLAS_FOR(T, Sgemv, Dgemv, Cgemv, Zgemv)(
      device.blas(), code(a.orientation), a.stored_rows, a.stored_columns, &scales.first, cuda(a.data), a.ld,
      cuda(x.data), stride(x), &scales.second, cuda(y.data), stride(y)));
}

template <class Device, class T>
void Blas<Device, T>::two_sided_product(Device& device, T alpha, Input a, BothWays<Input> x,
                                        BothWays<Block<T>> y) {
  multiply_both_ways(device, std::nullopt, alpha, a, x, T{1}, y);
}

template <class Device, class T>
void HalfBlas<Device, T>::gemm(Device& device, T alpha, Input a, Input b, T beta, Block<T> c) {
  constexpr cudaDataType factors = is_complex<T> ? CUDA_C_32F : CUDA_R_16F;
  const auto scales = std::pair{scalar(alpha / (half_scale * half_scale)), scalar(beta)};
  check(TEGULA_CUBLAS_AS(GemmEx, cublasGemmEx)(
      device.blas(), code(a.orientation), code(b.orientation), c.rows(), c.columns(), a.columns(),
      &scales.first, a.data, factors, a.ld, b.data, factors, b.ld, &scales.second, c.data,
      is_complex<T> ? CUDA_C_32F : CUDA_R_32F, c.ld,
      is_complex<T> ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

template <class Device, class T>
void HalfBlas<Device, T>::round(Device& device, Block<const T> a, Block<Half<T>> b, Bits bits) {
  round_tile(device, a, b, bits);
}

// The terms of one sum go in rounds, since a batch's results must not overlap.
template <class Device, class T>
void BatchedBlas<Device, T>::gemm(Device& device, T alpha, const std::vector<BlockProduct<T>>& products,
                                  T beta) {
  std::vector<std::vector<BlockProduct<T>>> rounds;
  std::size_t round = 0;
  for (const T* last = nullptr; const BlockProduct<T>& product : products) {
    if (product.c.size() == 0 || product.a.size() == 0) continue;
    round = std::exchange(last, product.c.data) == product.c.data ? round + 1 : 0;
    (round < rounds.size() ? rounds[round] : rounds.emplace_back()).push_back(product);
  }
  for (const auto& terms : rounds) multiply_at_once(device, alpha, terms, std::exchange(beta, T{1}));
}

template <class Device, class T>
void BatchedBlas<Device, T>::trsm(Device& device, const Stack<T>& u, const Stack<T>& sides,
                                  int first_column) {
  std::vector<CudaScalar<T>*> addresses(2 * u.count);
  for (int k = 0; k < u.count; ++k) {
    const Block<T> b = sides[k].part(0, first_column, u.rows, sides.columns - first_column);
    if (u.count <= few_blocks)
      Blas<Gpu, T>::trsm(device, Side::left, Triangle::upper, u[k].part(0, 0, u.rows, u.rows).read_only(), b);
    addresses[k] = cuda(u[k].data);
    addresses[u.count + k] = cuda(b.data);
  }
  if (u.count <= few_blocks) return;
  const Uploaded<CudaScalar<T>*> listed(device.stream(), addresses);
  const auto one = scalar(T{1});
  check(pick<T>(0, TEGULA_CUBLAS(DtrsmBatched), 0, TEGULA_CUBLAS(ZtrsmBatched))(
      device.blas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, u.rows,
      sides.columns - first_column, &one, listed.data(), u.rows, listed.data() + u.count, sides.rows,
      u.count));
}

#define TEGULA_INSTANTIATE(T) template struct BatchedBlas<Gpu, T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE
#define TEGULA_INSTANTIATE(T) template struct Blas<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE
template struct HalfBlas<Gpu, float>;
template struct HalfBlas<Gpu, std::complex<float>>;

}  // namespace tegula::detail
