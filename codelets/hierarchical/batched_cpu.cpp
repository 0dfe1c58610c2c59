#include <cblas.h>

#include <numeric>

#include "codelets/blas/blas.hpp"
#include "codelets/blas/lapack.hpp"
#include "codelets/dense/unpivoted.hpp"
#include "codelets/hierarchical/batched.hpp"
#include "core/machine/openblas.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

template <class T>
T inner_product(int count, const T* x, const T* y) {
  if constexpr (is_complex<T>) {
    T sum;
    openblas<cblas_zdotc_sub>(count, x, 1, y, 1, &sum);
    return sum;
  } else {
    return openblas<cblas_ddot>(count, x, 1, y, 1);
  }
}

template <class T>
void add_multiple(int count, T factor, const T* x, T* y) {
  if constexpr (is_complex<T>) {
    openblas<cblas_zaxpy>(count, &factor, x, 1, y, 1);
  } else {
    openblas<cblas_daxpy>(count, factor, x, 1, y, 1);
  }
}

template <class T>
double squared_length(int count, const T* x) {
  return std::real(inner_product(count, x, x));
}

// Householder's QR with the longest column first. LAPACK's cannot stop early. Columns stay in their places,
// and the result is the order of those that were eliminated.
template <class T>
std::vector<int> eliminate_longest(Block<T> a, int most_steps, Cutoff cutoff) {
  std::vector<int> chosen;
  std::vector<int> rest(a.columns());
  std::iota(rest.begin(), rest.end(), 0);
  std::vector<double> squares(a.columns());
  for (const int j : rest) squares[j] = squared_length(a.rows(), &a(0, j));
  const double enough = std::max(cutoff.absolute, cutoff.relative * std::sqrt(std::ranges::max(squares)));
  for (int step = 0; step < most_steps; ++step) {
    const auto longest = std::ranges::max_element(rest, {}, [&](int j) { return squares[j]; });
    const double length = std::sqrt(squares[*longest]);
    if (!(length > enough)) break;
    chosen.push_back(*longest);
    rest.erase(longest);
    const int height = a.rows() - step;
    T* v = &a(step, chosen.back());
    const double first = std::abs(v[0]);
    const T phase = first == 0 ? 1 : v[0] / first;
    v[0] += phase * length;
    for (const int j : rest) {
      T* column = &a(step, j);
      add_multiple(height, -inner_product(height, v, column) / length / (length + first), v, column);
      squares[j] = squared_length(height - 1, column + 1);
    }
    v[0] = -phase * length;
  }
  return chosen;
}

template <class T>
void add_product(Cpu& cpu, T alpha, const BlockProduct<T>& product, T beta) {
  const auto& [a, b, c] = product;
  (c.columns() == 1 && a.columns() > 0 ? Blas<Cpu, T>::gemv : Blas<Cpu, T>::gemm)(cpu, alpha, a, b, beta, c);
}

}  // namespace

template <class Device, class T>
void BatchedBlas<Device, T>::gemm(Device& device, T alpha, const std::vector<BlockProduct<T>>& products,
                                  T beta) {
  for (const T* last = nullptr; const BlockProduct<T>& product : products) {
    if (product.c.size() > 0 && product.a.size() > 0)
      add_product(device, alpha, product, std::exchange(last, product.c.data) == product.c.data ? 1 : beta);
  }
}

template <class Device, class T>
void BatchedBlas<Device, T>::trsm(Device& device, const Stack<T>& u, const Stack<T>& sides,
                                  int first_column) {
  for (int k = 0; k < u.count; ++k)
    Blas<Cpu, T>::trsm(device, Side::left, Triangle::upper, u[k].part(0, 0, u.rows, u.rows).read_only(),
                       sides[k].part(0, first_column, u.rows, sides.columns - first_column));
}

template <class Device, class T>
void BatchedQr<Device, T>::triangularize(Device& /*device*/, const Stack<T>& a, int columns) {
  constexpr int panel = 32;
  const int width = std::min(panel, columns);
  std::vector<T> factors(Index{width} * columns);
  std::vector<T> work(Index{width} * a.columns);
  for (int k = 0; k < a.count && columns > 0; ++k) {
    const Block<T> block = a[k];
    const int refused =
        pick<T>(0, LAPACKE_dgeqrt_work, 0, LAPACKE_zgeqrt_work)(LAPACK_COL_MAJOR, a.rows, columns, width,
                                                                block.data, block.ld, factors.data(), width,
                                                                work.data()) +
        pick<T>(0, LAPACKE_dgemqrt_work, 0, LAPACKE_zgemqrt_work)(
            LAPACK_COL_MAJOR, 'L', is_complex<T> ? 'C' : 'T', a.rows, a.columns - columns, columns, width,
            block.data, block.ld, factors.data(), width, &block(0, columns), block.ld, work.data());
    if (refused != 0) throw TaskFailed("LAPACK's QR refused an argument");
    for (int j = 0; j < columns; ++j) std::fill(&block(j, j) + 1, &block(0, j) + a.rows, T{});
  }
}

template <class Device, class T>
void BatchedQr<Device, T>::interpolate(Device& device, const Stack<T>& a, Cutoff cutoff, const Stack<T>& z,
                                       int* chosen) {
  for (int k = 0; k < a.count; ++k) {
    const Block<T> samples = a[k];
    const std::vector<int> skeleton = eliminate_longest(samples, z.columns, cutoff);
    const auto rank = static_cast<int>(skeleton.size());
    const TemporaryStack<T> triangle(device, rank, rank, 1);
    for (int s = 0; s < rank; ++s) std::copy_n(&samples(0, skeleton[s]), rank, &triangle[0](0, s));
    if (rank > 0) BatchedBlas<Cpu, T>::trsm(device, triangle, {samples.data, a.rows, a.columns, 1}, 0);
    for (int s = 0; s < z.columns; ++s) {
      *chosen++ = s < rank ? skeleton[s] : -1;
      for (int j = 0; j < z.rows; ++j) z[k](j, s) = s < rank ? samples(s, j) : T{};
      for (int other = 0; other < rank; ++other) z[k](skeleton[other], s) = other == s ? 1 : 0;
    }
  }
}

template <class Device, class T>
void BatchedQr<Device, T>::solve(Device& device, const Stack<T>& a, double* logarithms) {
  std::fill_n(logarithms, a.count, 0);
  if (a.rows == 0) return;
  triangularize(device, a, a.rows);
  for (int k = 0; k < a.count; ++k) {
    for (int i = 0; i < a.rows; ++i) logarithms[k] += std::log(std::abs(a[k](i, i)));
  }
  BatchedBlas<Cpu, T>::trsm(device, a, a, a.rows);
}

template <class Device, class T>
void BatchedLdl<Device, T>::factor_and_draw(Device& device, const Stack<T>& a, Signs signs,
                                            const Stack<T>& noise) {
  for (int k = 0; k < a.count && a.rows > 0; ++k) {
    const Block<T> l = a[k];
    LdlFactor<T>::factor(device, as_transpose, l);
    for (int j = 0; j < a.rows; ++j) {
      for (int c = 0; c < noise.columns; ++c)
        DeviceBlock<T>(noise[k]).set(j, c, signs.entry(Number<T>::from(l(j, j)), k, j, c, noise.columns / 2));
      std::fill_n(&l(0, j), j, T{});
      l(j, j) = 1;
    }
  }
}

template <class Device, class T>
void BatchedEntries<Device, T>::copy(Device& /*device*/, const std::vector<BlockCopy<T>>& copies) {
  for (const auto& [from, to, diagonal] : copies) {
    for (int j = 0; j < to.columns() && to.rows() > 0; ++j) {
      const int given = j < from.columns() ? std::min(from.rows(), to.rows()) : 0;
      if (given > 0) std::copy_n(&from(0, j), given, &to(0, j));
      std::fill_n(&to(0, j) + given, to.rows() - given, T{});
      if (j >= given && j < to.rows()) to(j, j) = diagonal;
    }
  }
}

template <class Device, class T>
void BatchedEntries<Device, T>::evaluate(Device& /*device*/, const KernelFunction<T>& kernel,
                                         const std::vector<KernelBlock<T>>& blocks) {
  for (const auto& [rows, columns, values] : blocks) kernel.fill(rows, columns, values);
}

template <class Device, class T>
void BatchedEntries<Device, T>::interact(Device& device, const KernelFunction<T>& kernel,
                                         const std::vector<Interaction<T>>& interactions) {
  constexpr int side = 256;
  for (const Interaction<T>& whole : interactions) {
    for_each_piece(whole, side, [&](const Interaction<T>& piece) {
      const Block<T> values = scratch_block<T>(device, piece.rows.rows(), piece.columns.rows());
      kernel.fill(piece.rows, piece.columns, values);
      add_product<T>(device, 1, {values, piece.x, piece.y}, 1);
    });
  }
}

#define TEGULA_INSTANTIATE(T) TEGULA_FOR_EACH_BATCHED(template, Cpu, T)
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
