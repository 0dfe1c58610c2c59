#include "drivers/cli/solving/compressed.hpp"

#include "core/base/internals.hpp"
#include "core/base/stopwatch.hpp"
#include "core/runtime/context.hpp"
#include "drivers/cli/solving/file_residual.hpp"
#include "drivers/cli/solving/inverse_entries.hpp"
#include "drivers/cli/solving/iterated.hpp"
#include "solvers/checked/condition.hpp"
#include "solvers/hierarchical/exact_rows.hpp"
#include "tegula/h2_matrix.hpp"

namespace tegula::detail {
namespace {

template <class T>
std::vector<T> row_sums(Runtime& runtime, const KernelMatrix<T>& a, double tolerance) {
  const Index n = a.rows();
  const std::vector<T> ones(n, 1);
  if (Internals::context(runtime)->tuning().has_cheap_rows(n, true)) return exact_product(a, ones);
  std::vector<T> sums(n);
  auto product = TileMatrix<T>::view(runtime, sums.data(), n, 1, n);
  multiply(1, H2Matrix<T>(a, std::max(tolerance, 1e-11)), TileMatrix<T>::view(runtime, ones.data(), n, 1, n),
           0, product);
  product.wait();
  return sums;
}

}  // namespace

template <class T>
Solution solve_compressed(Runtime& runtime, const Problem& problem, const MatrixFlags& flags,
                          const Attempt& attempt, bool show_progress) {
  Context& context = *Internals::context(runtime);
  const KernelProblem& kernel =
      problem.kernel.value();  // NOLINT(bugprone-unchecked-optional-access): it throws
  const Index n = problem.a.rows;
  const Index sides = problem.b ? problem.b->columns : 1;
  IterativeOptions options = flags.iteration;
  const ProgressLine progress = progress_of_steps(show_progress, "solving", options);
  const KernelMatrix<T> a(runtime, kernel.coordinates, kernel.dimensions, kernel.formula);
  std::vector<T> x;
  if (problem.b) {
    context.communicator().together([&] { x.resize(n * sides); });
    problem.b->copy_block(0, 0, n, sides, x.data(), n);
  } else {
    x = checked_row_sums(row_sums(runtime, a, options.tolerance));
  }

  Solution solution;
  solution.attempt = attempt;
  const double flops_before = context.workers().executed().flops;
  const Stopwatch watch;
  Ulv<T> factor = ulv(a, flags.kernel.ulv);
  if (const double condition = 1 / factor.approximate_reciprocal_condition();
      !(condition <= largest_condition<T>))
    report_singular(describe_singularity(condition, largest_condition<T>), flags, solution);
  auto b = TileMatrix<T>::view(runtime, x.data(), n, sides, n);
  const KernelConvergence outcome = factor.solve(b, options);
  solution.seconds = watch.seconds();
  solution.flops = context.workers().executed().flops - flops_before;
  context.communicator().sum({&solution.flops, 1});
  solution.convergence.emplace(outcome);
  solution.residual = outcome.residual;
  solution.backward_error = outcome.backward_error;
  solution.checked_rows = outcome.checked_rows;
  solution.compression = factor.summary();
  solution.determinant = {factor.approximate_log_determinant()};
  solution.answer = file_of(x, n, sides);
  return solution;
}

#define TEGULA_INSTANTIATE(T) \
  template Solution solve_compressed<T>(Runtime&, const Problem&, const MatrixFlags&, const Attempt&, bool);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
