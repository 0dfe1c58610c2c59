#include "tegula/drivers/iterated.hpp"

#include <fmt/format.h>

#include <atomic>

#include "tegula/core/context.hpp"
#include "tegula/core/internals.hpp"
#include "tegula/core/stopwatch.hpp"
#include "tegula/drivers/file_residual.hpp"
#include "tegula/drivers/inverse_entries.hpp"
#include "tegula/drivers/progress.hpp"
#include "tegula/solvers/backward_error.hpp"
#include "tegula/tiles/ell_storage.hpp"

namespace tegula::detail {
namespace {

template <class T>
class IteratedProblem {
 public:
  IteratedProblem(Runtime& runtime, const Problem& problem, const MatrixFlags& flags, const Attempt& attempt)
      : runtime_(runtime), problem_(problem), flags_(flags), method_(krylov_of(attempt.method)) {
    solution_.attempt = attempt;
    // Every rank holds b, x and the residual whole, and its share of the method's vectors.
    constexpr double whole_vectors = 4;
    const double shared_vectors = method_ == Krylov::gmres ? 2.0 * flags.iteration.restart + 8 : 8;
    context_.require_room((whole_vectors + shared_vectors / runtime.ranks()) * static_cast<double>(n_) *
                          static_cast<double>(sides_) * sizeof(T));
    context_.communicator().together([&] {
      b_.resize(n_ * sides_);
      x_.resize(n_ * sides_);
    });
    if (problem.guess) problem.guess->copy_block(0, 0, n_, sides_, x_.data(), n_);
    if (problem.b) {
      problem.b->copy_block(0, 0, n_, sides_, b_.data(), n_);
    } else {
      b_ = checked_row_sums(
          residual_by_entries(problem.a, context_.communicator(), std::vector<T>(n_, -1), std::move(b_)));
    }
  }

  Solution solve(Index tile, bool show_progress) {
    IterativeOptions options = flags_.iteration;
    const ProgressLine progress = progress_of_steps(show_progress, "iterating", options);

    const Stopwatch packing;
    const EllMatrix<T> a = in_ell(tile);
    solution_.choice = {.tile = Internals::storage(a)->rows().largest_size(),
                        .entries = static_cast<double>(a.entries()),
                        .bytes = static_cast<double>(a.bytes()),
                        .analysis_seconds = packing.seconds()};

    const double flops_before = context_.workers().executed().flops;
    const Stopwatch watch;
    const LinearOperator<T> preconditioner = preconditioner_for(a);
    const auto step_on = [&] {
      TileMatrix<T> x = a.view(x_.data(), n_, sides_, n_);
      return iterate(method_, a, x, a.view(std::as_const(b_).data(), n_, sides_, n_), preconditioner,
                     options);
    };
    Convergence& convergence = solution_.convergence.emplace(step_on());
    solution_.seconds = watch.seconds();
    solution_.flops = context_.workers().executed().flops - flops_before;
    context_.communicator().sum({&solution_.flops, 1});

    // Near the limits of precision, the solver's own residual can round to the right side of the tolerance.
    if (!check()) {
      options.tolerance /= 2;
      options.max_iterations -= convergence.iterations;
      Convergence more;
      try {
        more = step_on();
      } catch (const NotConverged& short_of_half) {
        more = short_of_half.convergence();
      }
      convergence.iterations += more.iterations;
      convergence.history.insert(convergence.history.end(), more.history.begin() + 1, more.history.end());
      if (!check())
        throw NumericalFailure(
            fmt::format("rounding leaves a residual of {:.1e} where {:g} is wanted; try a larger tolerance",
                        convergence.residual, flags_.iteration.tolerance));
    }
    solution_.answer = file_of(x_, n_, sides_);
    return std::move(solution_);
  }

 private:
  [[nodiscard]] EllMatrix<T> in_ell(Index tile) const {
    std::vector<Index> rows;
    std::vector<Index> columns;
    std::vector<T> values;
    context_.communicator().together([&] {
      problem_.a.for_each_entry([&](Index i, Index j, Complex value) {
        rows.push_back(i);
        columns.push_back(j);
        values.push_back(narrowed<T>(value));
      });
    });
    return {runtime_, {SparseFormat::coordinate, n_, n_, rows, columns, 0, true}, values.data(), tile};
  }

  [[nodiscard]] LinearOperator<T> preconditioner_for(const EllMatrix<T>& a) const {
    try {
      if (flags_.preconditioner == Preconditioner::none) return {};
      if (flags_.preconditioner == Preconditioner::jacobi) return jacobi(a);
      return flags_.preconditioner == Preconditioner::block_jacobi ? block_jacobi(a) : chebyshev(a);
    } catch (const NumericalFailure& failure) {
      throw NumericalFailure(fmt::format("{}; try another --preconditioner, such as none", failure.what()));
    }
  }

  // By the file's own entries, in extended precision.
  bool check() {
    const std::vector<T> r = residual_by_entries(problem_.a, context_.communicator(), x_, b_);
    const double worst = solution_.convergence->residual = worst_residual(r, n_, b_, n_);
    solution_.backward_error = worst_backward_error(
        norm_by_entries(problem_.a, context_.communicator()), column_norms(Join::maximum, r, n_),
        column_norms(Join::maximum, x_, n_), column_norms(Join::maximum, b_, n_));
    if (std::isnan(solution_.backward_error)) throw_for_backward_error(solution_.backward_error);
    return worst <= flags_.iteration.tolerance;
  }

  Runtime& runtime_;
  Context& context_ = *Internals::context(runtime_);
  const Problem& problem_;
  const MatrixFlags& flags_;
  Krylov method_;
  Index n_ = problem_.a.rows;
  Index sides_ = problem_.b ? problem_.b->columns : 1;
  std::vector<T> b_;
  std::vector<T> x_;
  Solution solution_;
};

}  // namespace

ProgressLine progress_of_steps(bool wanted, std::string work, IterativeOptions& options) {
  const auto fraction_done = std::make_shared<std::atomic<double>>();
  options.progress = [fraction_done, tolerance = options.tolerance](Index /*step*/, double residual) {
    *fraction_done = std::max(fraction_done->load(), std::log(residual) / std::log(tolerance));
  };
  return {wanted, std::move(work), [fraction_done] { return fraction_done->load(); }};
}

template <class T>
Solution iterate_and_check(Runtime& runtime, const Problem& problem, const MatrixFlags& flags,
                           const Attempt& attempt, Index tile, bool show_progress) {
  return IteratedProblem<T>(runtime, problem, flags, attempt).solve(tile, show_progress);
}

#define TEGULA_INSTANTIATE(T)                                                                          \
  template Solution iterate_and_check<T>(Runtime&, const Problem&, const MatrixFlags&, const Attempt&, \
                                         Index, bool);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
