#include "tegula/drivers/solution.hpp"

#include <fmt/format.h>

#include <cmath>

#include "tegula/core/context.hpp"
#include "tegula/drivers/progress.hpp"
#include "tegula/drivers/stopwatch.hpp"
#include "tegula/tegula.hpp"
#include "tegula/tiles/sourced.hpp"

namespace tegula::detail {
namespace {

constexpr int most_refinement_steps = 10;

template <class T>
BlockSource blocks_of(const FileMatrix& file) {
  return [&file](Index row, Index column, const RawBlock& block) {
    file.copy_block(row, column, block.rows, block.columns, reinterpret_cast<T*>(block.data), block.ld);
  };
}

// Its tiles exist only while a product needs them, so checking takes no second copy of the matrix.
template <class T>
TileMatrix<T> as_given(Runtime& runtime, const FileMatrix& file, Index tile) {
  return matrix_from<T>(runtime, file.rows, file.columns, {.tile = tile},
                        {.function = blocks_of<T>(file), .read_only = true});
}

template <class T>
TileMatrix<T> right_hand_sides(Runtime& runtime, const Problem& problem, const TileMatrix<T>& a, Index tile) {
  if (problem.b) return copy(as_given<T>(runtime, *problem.b, tile));
  auto b = TileMatrix<T>::zeros(runtime, a.rows(), 1, {.tile = tile});
  multiply(1, a,
           TileMatrix<T>::generate(runtime, a.rows(), 1, [](Index, Index) { return 1; }, {.tile = tile}), 0,
           b);
  return b;
}

// The factor is that of the lower triangle alone, and the upper may differ from it by rounding.
template <class T>
void refine(const TileMatrix<T>& a, const Cholesky<T>& factor, const TileMatrix<T>& b, TileMatrix<T>& x,
            Solution& solution) {
  while ((solution.backward_error = backward_error(a, x, b).get()) > largest_backward_error &&
         solution.refinement_steps < most_refinement_steps) {
    TileMatrix<T> correction = residual(a, x, b);
    factor.solve(correction);
    add(correction, x);
    ++solution.refinement_steps;
  }
  if (std::isnan(solution.backward_error))
    throw NumericalFailure("the answer, or its check, overflows double precision; scale the system");
  if (solution.backward_error > largest_backward_error) {
    throw NumericalFailure(
        fmt::format("the backward error is {:.1e} after refinement, and must be at most {:.0e}",
                    solution.backward_error, largest_backward_error));
  }
}

template <class T>
FileMatrix gathered(const TileMatrix<T>& x, const Communicator& ranks) {
  FileMatrix file;
  file.rows = x.rows();
  file.columns = x.columns();
  file.complex = is_complex<T>;
  ranks.together([&] { file.values.resize(x.rows() * x.columns() * (file.complex ? 2 : 1)); });
  x.copy_to(reinterpret_cast<T*>(file.values.data()), x.rows());
  return file;
}

template <class T>
Solution solve_in(Runtime& runtime, const Problem& problem, Index tile, bool show_progress) {
  Context& context = *Internals::context(runtime);
  const Index n = problem.a.rows;
  const Layout lower{.structure = Structure::hermitian_lower, .tile = tile};
  // Refuses a size that cannot fit before any work that grows with it.
  dense_geometry(context, n, n, lower, sizeof(T));
  const TileMatrix<T> a = as_given<T>(runtime, problem.a, tile);
  const TileMatrix<T> b = right_hand_sides(runtime, problem, a, tile);
  TileMatrix<T> x = copy(b);
  x.wait();

  Solution solution;
  solution.tile = std::min(n, tile > 0 ? tile : choose_tile(context, n));
  const auto order = static_cast<double>(n);
  solution.flops = multiply_add_flops<T> * order * order * (order / 6 + static_cast<double>(b.columns()));
  const auto& flops_done = context.workers().executed().flops;
  const ProgressLine progress(show_progress, "solving",
                              [&, before = flops_done.load(), share = solution.flops / runtime.ranks()] {
                                return (flops_done - before) / share;
                              });
  const Stopwatch watch;
  const Cholesky<T> factor =
      cholesky(matrix_from<T>(runtime, n, n, lower, {.function = blocks_of<T>(problem.a)}));
  factor.solve(x);
  Future<double> log_determinant = factor.log_determinant();
  x.wait();
  solution.seconds = watch.seconds();
  solution.log_determinant = log_determinant.get();
  refine(a, factor, b, x, solution);
  solution.x = gathered(x, context.communicator());
  return solution;
}

}  // namespace

Solution solve_and_check(Runtime& runtime, const Problem& problem, Index tile, bool show_progress) {
  return (problem.complex() ? solve_in<Complex> : solve_in<double>)(runtime, problem, tile, show_progress);
}

}  // namespace tegula::detail
