// potrf, trsm and trtri of a tile, each in one launch, in which a thread block takes one square at a time.

#include "codelets/blas/cuda_kernels.hpp"
#include "codelets/blas/square.cuh"
#include "core/device/gpu.hpp"

namespace tegula::detail {
namespace {

template <class T>
__global__ void __launch_bounds__(panel_threads<T>, panel_blocks<T>) panel_kernel(Equation<T> equation) {
  alignas(2 * sizeof(double)) __shared__ SquareMemory<T> shared;
  const int rows = divided_up(equation.x.rows(), panel_side<T>);
  const int columns = divided_up(equation.x.columns(), panel_side<T>);
  const bool factors = equation.work == Work::factor;
  // Tickets go down each column, from its diagonal in a factor.
  for (int j = 0, skipped = 0;;) {
    const int ticket = next_ticket(equation.progress.counters);
    while (j < columns && ticket + skipped >= (j + 1) * rows) skipped += (++j, factors ? j : 0);
    if (j == columns) return;
    Square<T>(equation, shared, ticket + skipped - j * rows, j).solve();
  }
}

template <class T>
void run(Gpu& gpu, Work work, DeviceBlock<T> l, DeviceBlock<T> x, bool unit_diagonal = false) {
  // Enough columns in hand for the next to have caught up when its turn comes. More would only wait.
  const unsigned columns_in_hand = work == Work::factor ? 3 : 4;
  const unsigned rows = blocks_for(x.rows(), panel_side<T>);
  const unsigned columns = blocks_for(x.columns(), panel_side<T>);
  const std::size_t bytes = sizeof(int) * (1 + rows);
  auto* counters = static_cast<int*>(gpu.signals(bytes));
  check(cudaMemsetAsync(counters, 0, bytes, gpu.stream()));
  launch(panel_kernel<T>, rows * std::min(columns, columns_in_hand), panel_threads<T>, gpu.stream(),
         Equation<T>{work, l.lower(), unit_diagonal, work == Work::factor ? x.lower() : x, {counters}});
}

}  // namespace

template <class T>
void factor_tile(Gpu& gpu, Block<T> lower) {
  run(gpu, Work::factor, DeviceBlock<T>(lower), DeviceBlock<T>(lower));
}

template <class T>
void divide_by_tile(Gpu& gpu, Triangular seen, Block<const T> a, Block<T> b) {
  const bool backwards = seen.triangle == Triangle::lower;
  run(gpu, Work::solve, DeviceBlock<T>(a.seen(as_adjoint<T>)).reversed(backwards),
      DeviceBlock<T>(b).reversed(backwards), seen.unit);
}

template <class T>
void invert_tile(Gpu& gpu, Block<const T> lower, Block<T> inverse) {
  run(gpu, Work::invert, DeviceBlock<T>(lower.seen(as_adjoint<T>)).reversed(),
      DeviceBlock<T>(inverse).reversed());
}

#define TEGULA_INSTANTIATE(T)                                               \
  template void factor_tile(Gpu&, Block<T>);                                \
  template void divide_by_tile(Gpu&, Triangular, Block<const T>, Block<T>); \
  template void invert_tile(Gpu&, Block<const T>, Block<T>);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
