#include "drivers/cli/solving/iterated.hpp"

#include <fmt/format.h>

#include <atomic>

#include "core/base/stopwatch.hpp"
#include "core/base/units.hpp"
#include "drivers/cli/solving/file_residual.hpp"
#include "drivers/cli/solving/inverse_entries.hpp"
#include "drivers/cli/solving/iterated_matrix.hpp"
#include "solvers/checked/condition.hpp"
#include "solvers/checked/forward_error.hpp"
#include "solvers/checked/host_refinement.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/iterative/iteration_checks.hpp"

namespace tegula::detail {
namespace {

template <class T>
class IteratedProblem {
 public:
  IteratedProblem(Runtime& runtime, const Problem& problem, const MatrixFlags& flags, const Attempt& attempt,
                  Index tile)
      : runtime_(runtime), problem_(problem), flags_(flags), method_(krylov_of(attempt.method)), tile_(tile) {
    solution_.attempt = attempt;
    context_.communicator().together([&] {
      b_.resize(n_ * sides_);
      x_.resize(n_ * sides_);
    });
    if (problem.guess) problem.guess->copy_block(0, 0, n_, sides_, x_.data(), n_);
    if (problem.b) {
      problem.b->copy_block(0, 0, n_, sides_, b_.data(), n_);
    } else {
      b_ = checked_row_sums(given_.residual(std::vector<T>(n_, -1), std::move(b_)));
    }
  }

  Solution solve(bool show_progress) {
    const ProgressLine progress = progress_of_steps(show_progress, "iterating", options_);
    const ScaledMatrix<T> scaled(given_, weights());
    const std::vector<int> exponents = scaled.exponents_for(b_);
    scale_columns(b_, exponents);
    scale_columns(x_, exponents);
    IteratedMatrix<T> a(runtime_, problem_.a, method_, flags_.preconditioner, tile_,
                        as_direct_ && method_ != Krylov::cg ? &scaled.weights() : nullptr, row_sizes_);
    solution_.choice = a.choice();

    const double flops_before = context_.workers().executed().flops;
    const Stopwatch watch;
    as_direct_ ? refine(a, scaled) : meet_tolerance(a, scaled);
    solution_.seconds = watch.seconds();
    solution_.flops = context_.workers().executed().flops - flops_before;
    context_.communicator().sum({&solution_.flops, 1});
    solution_.convergence = convergence_;
    solution_.backward_error = errors_.given;

    const double error = as_direct_ ? estimate_error(a, scaled) : 0;
    const double lost = unscale_answers(x_, exponents);
    if (!(lost <= (as_direct_ ? 0.1 : options_.tolerance))) throw_for_range();
    if (as_direct_) solution_.digits = digits_for(std::max(error, lost));
    solution_.answer = file_of(x_, n_, sides_);
    return std::move(solution_);
  }

 private:
  // Only a direct solve's checks need the columns' weights.
  [[nodiscard]] Equilibration weights() const {
    if (!as_direct_) return {row_weights_, std::vector<double>(n_, 1)};
    return method_ == Krylov::cg ? unit_diagonal_weights(problem_.a)
                                 : equilibration_by<T>(given_.row_norms, n_, n_);
  }

  [[nodiscard]] std::vector<double> inverse_row_sizes() const {
    std::vector<double> sizes = row_sizes_;
    for (double& size : sizes) size = 1 / std::max(size == 0 ? 1 : size, std::numeric_limits<double>::min());
    return sizes;
  }

  // Adds the steps to the total, also if they fail.
  std::optional<NotConverged> step_on(IteratedMatrix<T>& a, const std::vector<T>& b, std::vector<T>& x,
                                      double tolerance, double start = 1) {
    IterativeOptions run = options_;
    run.tolerance = tolerance;
    run.max_iterations -= convergence_.iterations;
    auto [more, stop] = a.solve(b, x, Op::none, run);
    convergence_.iterations += more.iterations;
    for (std::size_t k = convergence_.history.empty() ? 0 : 1; k < more.history.size(); ++k)
      convergence_.history.push_back(start * more.history[k]);
    return std::move(stop);
  }

  // By the file's own entries, in extended precision.
  void check(const ScaledMatrix<T>& scaled) {
    r_ = given_.residual(x_, b_);
    convergence_.residual = worst_residual(r_, n_, b_, n_);
    convergence_.scaled_residual = worst_residual(r_, n_, b_, n_, row_weights_);
    errors_ = scaled.backward_errors(x_, r_, b_);
    if (std::isnan(errors_.worst())) throw_for_backward_error(NAN);
  }

  void meet_tolerance(IteratedMatrix<T>& a, const ScaledMatrix<T>& scaled) {
    const double tolerance = options_.tolerance;
    const auto is_met = [&] {
      check(scaled);
      return convergence_.residual <= tolerance && convergence_.scaled_residual <= tolerance;
    };
    if (const std::optional<NotConverged> stop = step_on(a, b_, x_, tolerance)) throw NotConverged(*stop);
    if (is_met()) return;
    // Near the limits of precision, the solver's own residual can round to the right side of the tolerance.
    step_on(a, b_, x_, std::max(tolerance / 2, smallest_tolerance));
    if (!is_met())
      throw NumericalFailure(fmt::format("rounding leaves {} where {:g} is wanted; try a larger tolerance",
                                         describe_residual(convergence_, tolerance), tolerance));
  }

  // While x is all error, its backward error does not show that it shrinks.
  void drop_bad_guesses() {
    const std::vector<double> of_r = column_norms(Join::maximum, given_.residual(x_, b_), n_, row_weights_);
    const std::vector<double> of_b = column_norms(Join::maximum, b_, n_, row_weights_);
    for (Index j = 0; j < sides_; ++j) {
      if (!(of_r[j] <= of_b[j])) std::fill_n(x_.begin() + j * n_, n_, T{});
    }
  }

  // Iterative refinement, with an iteration in the factor's place. It goes as far as it can.
  void refine(IteratedMatrix<T>& a, const ScaledMatrix<T>& scaled) {
    constexpr double wanted = largest_backward_error / 10;
    constexpr double most_in_a_run = 1e-10;
    if (problem_.guess) drop_bad_guesses();
    check(scaled);
    convergence_.history = {convergence_.residual};
    for (double before = HUGE_VAL; errors_.worst() > wanted && errors_.worst() < before / 2 &&
                                   convergence_.iterations < options_.max_iterations;) {
      // Zeros have a backward error of 1, whatever x will be.
      before = convergence_.iterations == 0 ? HUGE_VAL : errors_.worst();
      const Index steps = convergence_.iterations;
      std::vector<T> step(x_.size());
      drop_rounding_errors(r_, b_, wanted);
      last_stop_ = step_on(a, r_, step, std::clamp(wanted / errors_.worst() / 4, most_in_a_run, 1e-2),
                           convergence_.residual);
      if (last_stop_ && last_stop_->cause() == NotConverged::Cause::indefinite)
        throw NotConverged(*last_stop_);
      std::ranges::transform(x_, step, x_.begin(), std::plus{});
      check(scaled);
      if (convergence_.iterations == steps) break;
    }
    // The estimate of the error would need as much.
    if (last_stop_ && errors_.worst() > probe_tolerance(n_)) throw NotConverged(*last_stop_);
  }

  void solve_for_estimate(IteratedMatrix<T>& a, const ScaledMatrix<T>& scaled, std::vector<T>& columns,
                          Op op) {
    IterativeOptions probing = options_;
    probing.tolerance = probe_tolerance(n_);
    probing.progress = nullptr;
    // One at a time, they need no more memory than x did.
    for (auto first = columns.begin(); first != columns.end(); first += n_) {
      std::vector<T> column(first, first + n_);
      const std::vector<int> exponents = scaled.exponents_for(column);
      scale_columns(column, exponents);
      a.solve_approximately(column, op, op == Op::none ? scaled.weights().rows : scaled.weights().columns,
                            probing);
      scale_columns(column, exponents, -1);
      std::ranges::copy(column, first);
    }
  }

  // It also finds out whether A is singular, which b may hide.
  double estimate_error(IteratedMatrix<T>& a, const ScaledMatrix<T>& scaled) {
    // That of a quick search.
    constexpr double shortfall = 10;
    if (n_ == 0) return 0;
    const HostSolve<T> solve = [&](std::vector<T>& columns, Op op) {
      solve_for_estimate(a, scaled, columns, op);
    };
    const ErrorBound bound = error_bound(scaled, x_, r_, b_);
    // In the ∞-norm, whose solves come in the same order as the bound's.
    const WeightedInverse of_scaled{reciprocals(scaled.weights().rows), !given_.hermitian,
                                    reciprocals(scaled.weights().columns)};
    std::vector<double> norms;
    try {
      norms = estimate_norms({of_scaled, bound.inverse}, solve, Search::quick);
    } catch (const NotConverged& stop) {
      const bool lacks_steps = stop.cause() == NotConverged::Cause::iteration_limit;
      if (lacks_steps && last_stop_ && last_stop_->cause() == stop.cause() && !flags_.allow_singular)
        throw NotConverged(*last_stop_);
      const std::string doubt = fmt::format(
          "the matrix may be singular{}, since {} solves for this right-hand side but not for a random one",
          lacks_steps ? " or need more steps" : " or need a better preconditioner", name_of(method_));
      if (!flags_.allow_singular)
        throw NotConverged(doubt + ", so no digit of x can be vouched for", stop.cause(), stop.convergence());
      report_singular(doubt, flags_, solution_);
      return HUGE_VAL;
    }
    const double condition = scaled.norm() * norms[0];
    const double error = shortfall * bound.factor * norms[1];
    if (condition <= largest_condition<T> && digits_for(error) > 0) return error;
    const std::string doubt =
        condition > largest_condition<T>
            ? describe_singularity(condition, largest_condition<T>)
            : fmt::format(
                  "{} reached a backward error of {:.1e} in {}, at a condition number of about {:.0e}",
                  name_of(method_), errors_.worst(), format_count(convergence_.iterations, "step"),
                  condition);
    if (condition <= largest_condition<T> && !flags_.allow_singular)
      throw NumericalFailure(doubt + ", so no digit of x can be vouched for");
    report_singular(doubt, flags_, solution_);
    return HUGE_VAL;
  }

  Runtime& runtime_;
  Context& context_ = *Internals::context(runtime_);
  const Problem& problem_;
  const MatrixFlags& flags_;
  Krylov method_;
  Index tile_;
  /// Whether the user asked for a direct solve's quality, and not for a residual.
  bool as_direct_ = flags_.method == Method::automatic && !flags_.has_tolerance;
  Index n_ = problem_.a.rows;
  Index sides_ = problem_.b ? problem_.b->columns : 1;
  IterativeOptions options_ = flags_.iteration;
  HostMatrix<T> given_ =
      host_matrix_by_entries<T>(problem_.a, context_.communicator(), method_ == Krylov::cg);
  std::vector<double> row_sizes_ = given_.row_norms(Join::maximum, Op::none, nullptr);
  std::vector<double> row_weights_ = inverse_row_sizes();
  std::vector<T> b_;
  std::vector<T> x_;
  std::vector<T> r_;
  Convergence convergence_;
  /// Why the last run of the refinement fell short, if it did.
  std::optional<NotConverged> last_stop_;
  BackwardErrors errors_;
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
  // Every rank holds b, x and the residual whole, and its share of the method's vectors.
  constexpr double whole_vectors = 4;
  const double shared_vectors = attempt.method == Method::gmres ? 2.0 * flags.iteration.restart + 8 : 8;
  const auto entries = static_cast<double>(problem.a.rows * (problem.b ? problem.b->columns : 1));
  Internals::context(runtime)->budget().require_room((whole_vectors + shared_vectors / runtime.ranks()) *
                                                     entries * sizeof(T));
  return IteratedProblem<T>(runtime, problem, flags, attempt, tile).solve(show_progress);
}

#define TEGULA_INSTANTIATE(T)                                                                          \
  template Solution iterate_and_check<T>(Runtime&, const Problem&, const MatrixFlags&, const Attempt&, \
                                         Index, bool);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
