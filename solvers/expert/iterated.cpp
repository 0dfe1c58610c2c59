#include "solvers/expert/iterated.hpp"

#include <fmt/format.h>

#include "core/base/stopwatch.hpp"
#include "solvers/checked/condition.hpp"
#include "solvers/checked/forward_error.hpp"
#include "solvers/checked/host_refinement.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/expert/iterated_matrix.hpp"
#include "solvers/iterative/iteration_checks.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {
namespace {

/// What all solves with op(A) share.
template <class T>
struct Prepared {
  Prepared(const Setting& setting, const SparseMatrix<T>& a, Op of_a)
      : op(of_a),
        method(krylov_of(setting.attempt.method)),
        as_direct(setting.options().method == Method::automatic && !setting.options().tolerance),
        given(a.judge(method == Krylov::cg, op)),
        scaled(given, weights(a)),
        matrix(setting.clock.during(&StageSeconds::analysis, [&] {
          const Stopwatch watch;
          IteratedMatrix<T> packed(a, op, method, setting.problem,
                                   as_direct && method != Krylov::cg ? &scaled.weights() : nullptr,
                                   row_sizes);
          setting.report.analysis_seconds = watch.seconds();
          return packed;
        })) {
    matrix.describe(setting.report);
  }

  // Only a direct solve's checks need the columns' weights.
  [[nodiscard]] Equilibration weights(const SparseMatrix<T>& a) const {
    if (!as_direct) return {row_weights, std::vector<double>(a.order(), 1)};
    return method == Krylov::cg ? a.unit_diagonal_weights()
                                : equilibration_by<T>(given.row_norms, a.order(), a.order());
  }

  [[nodiscard]] std::vector<double> inverse_row_sizes() const {
    std::vector<double> sizes = row_sizes;
    for (double& size : sizes) size = 1 / std::max(size == 0 ? 1 : size, std::numeric_limits<double>::min());
    return sizes;
  }

  Op op;
  Krylov method;
  /// Whether the user asked for a direct solve's quality, and not for a residual.
  bool as_direct;
  HostMatrix<T> given;
  std::vector<double> row_sizes = given.row_norms(Join::maximum, Op::none, nullptr);
  std::vector<double> row_weights = inverse_row_sizes();
  ScaledMatrix<T> scaled;
  IteratedMatrix<T> matrix;
};

template <class T>
class IteratedSolve {
 public:
  IteratedSolve(const Setting& setting, Context& context, Prepared<T>& prepared, const Sides<T>& sides)
      : setting_(setting),
        context_(context),
        prepared_(prepared),
        sides_(sides.count),
        has_guess_(sides.guess != nullptr),
        b_(sides.for_matrix(given_)) {
    context_.communicator().together([&] { x_ = has_guess_ ? *sides.guess : std::vector<T>(b_.size()); });
  }

  std::vector<T> solve() {
    Report& report = setting_.report;
    const bool as_direct = prepared_.as_direct;
    const std::vector<int> exponents = exponents_for(scaled_.weights(), b_);
    scale_columns(b_, exponents);
    scale_columns(x_, exponents);

    double flops = -context_.workers().executed().flops;
    setting_.timed(&StageSeconds::solve, [&] { as_direct ? refine() : meet_tolerance(); });
    flops += context_.workers().executed().flops;
    context_.communicator().sum({&flops, 1});
    report.flops += flops;
    report.convergence = convergence_;
    report.backward_error = errors_.given;
    report.residual = convergence_.residual;

    const double error = as_direct ? estimate_error() : 0;
    const double lost = unscale_answers(x_, exponents);
    if (!(lost <= (as_direct ? 0.1 : options_.tolerance))) throw_for_range<T>();
    if (as_direct) report.digits = digits_for(std::max(error, lost));
    return std::move(x_);
  }

 private:
  // Adds the steps to the total, also if they fail.
  std::optional<NotConverged> step_on(const std::vector<T>& b, std::vector<T>& x, double tolerance,
                                      double start = 1) {
    IterativeOptions run = options_;
    run.tolerance = tolerance;
    run.max_iterations -= convergence_.iterations;
    auto [more, stop] = a_.solve(b, x, Op::none, run);
    convergence_.iterations += more.iterations;
    for (std::size_t k = convergence_.history.empty() ? 0 : 1; k < more.history.size(); ++k)
      convergence_.history.push_back(start * more.history[k]);
    return std::move(stop);
  }

  // By the residual from A's own entries, in extended precision.
  void judge(const std::vector<T>& r) {
    convergence_.residual = worst_residual(r, n_, b_, n_);
    convergence_.scaled_residual = worst_residual(r, n_, b_, n_, row_weights_);
    errors_ = scaled_.backward_errors(x_, r, b_);
    if (std::isnan(errors_.worst())) throw_for_backward_error(NAN);
  }

  void meet_tolerance() {
    const double tolerance = options_.tolerance;
    const auto is_met = [&] {
      judge(given_.residual(x_, b_));
      return convergence_.residual <= tolerance && convergence_.scaled_residual <= tolerance;
    };
    if (const std::optional<NotConverged> stop = step_on(b_, x_, tolerance)) throw NotConverged(*stop);
    if (is_met()) return;
    // Near the limits of precision, the solver's own residual can round to the right side of the tolerance.
    step_on(b_, x_, std::max(tolerance / 2, smallest_tolerance));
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
  void refine() {
    constexpr double wanted = largest_backward_error / 10;
    constexpr double most_in_a_run = 1e-10;
    if (has_guess_) drop_bad_guesses();
    double before = HUGE_VAL;
    Index steps_before = -1;
    const auto is_done = [&](const Refining<T>& now) {
      judge(now.residual);
      if (now.steps == 0) convergence_.history = {convergence_.residual};
      const bool gains = errors_.worst() < before / 2 && convergence_.iterations > steps_before;
      // Zeros have a backward error of 1, whatever x will be.
      before = now.steps == 0 ? HUGE_VAL : errors_.worst();
      steps_before = convergence_.iterations;
      return errors_.worst() <= wanted || !gains || convergence_.iterations >= options_.max_iterations;
    };
    const HostSolve<T> run = [&](std::vector<T>& r, Op /*op*/) {
      std::vector<T> step(r.size());
      last_stop_ = step_on(r, step, std::clamp(wanted / errors_.worst() / 4, most_in_a_run, 1e-2),
                           convergence_.residual);
      if (last_stop_ && last_stop_->cause() == NotConverged::Cause::indefinite)
        throw NotConverged(*last_stop_);
      r = std::move(step);
    };
    r_ = refine_until<T>(is_done, given_, run, b_, x_, wanted).residual;
    // The estimate of the error would need as much.
    if (last_stop_ && errors_.worst() > probe_tolerance(n_)) throw NotConverged(*last_stop_);
  }

  void solve_for_estimate(std::vector<T>& columns, Op op) {
    IterativeOptions probing = options_;
    probing.tolerance = probe_tolerance(n_);
    probing.progress = nullptr;
    // One at a time, they need no more memory than x did.
    for (auto first = columns.begin(); first != columns.end(); first += n_) {
      std::vector<T> column(first, first + n_);
      const std::vector<int> exponents = exponents_for(scaled_.weights(), column);
      scale_columns(column, exponents);
      a_.solve_approximately(column, op, op == Op::none ? scaled_.weights().rows : scaled_.weights().columns,
                             probing);
      scale_columns(column, exponents, -1);
      std::ranges::copy(column, first);
    }
  }

  // It also finds out whether A is singular, which b may hide.
  double estimate_error() {
    // That of a quick search.
    constexpr double shortfall = 10;
    if (n_ == 0) return 0;
    const HostSolve<T> solve = [&](std::vector<T>& columns, Op op) { solve_for_estimate(columns, op); };
    const ErrorBound bound = error_bound(scaled_, x_, r_, b_);
    // In the ∞-norm, whose solves come in the same order as the bound's.
    const WeightedInverse of_scaled{reciprocals(scaled_.weights().rows), !given_.hermitian,
                                    reciprocals(scaled_.weights().columns)};
    std::vector<double> norms;
    try {
      norms = estimate_norms({of_scaled, bound.inverse}, solve, Search::quick);
    } catch (const NotConverged& stop) {
      const bool lacks_steps = stop.cause() == NotConverged::Cause::iteration_limit;
      if (lacks_steps && last_stop_ && last_stop_->cause() == stop.cause() &&
          !setting_.options().allow_singular)
        throw NotConverged(*last_stop_);
      const std::string doubt = fmt::format(
          "the matrix may be singular{}, since {} solves for this right-hand side but not for a random one",
          lacks_steps ? " or need more steps" : " or need a better preconditioner", name_of(method_));
      if (!setting_.options().allow_singular)
        throw NotConverged(doubt + ", so no digit of x can be vouched for", stop.cause(), stop.convergence());
      setting_.report_singular(doubt);
      return HUGE_VAL;
    }
    const double condition = scaled_.norm() * norms[0];
    const double error = shortfall * bound.factor * norms[1];
    if (condition <= largest_condition<T> && digits_for(error) > 0) return error;
    const std::string doubt =
        condition > largest_condition<T>
            ? describe_singularity(condition, largest_condition<T>)
            : fmt::format(
                  "{} reached a backward error of {:.1e} in {}, at a condition number of about {:.0e}",
                  name_of(method_), errors_.worst(), format_count(convergence_.iterations, "step"),
                  condition);
    if (condition <= largest_condition<T> && !setting_.options().allow_singular)
      throw NumericalFailure(doubt + ", so no digit of x can be vouched for");
    setting_.report_singular(doubt);
    return HUGE_VAL;
  }

  const Setting& setting_;
  Context& context_;
  Prepared<T>& prepared_;
  const HostMatrix<T>& given_ = prepared_.given;
  const ScaledMatrix<T>& scaled_ = prepared_.scaled;
  IteratedMatrix<T>& a_ = prepared_.matrix;
  const std::vector<double>& row_weights_ = prepared_.row_weights;
  Krylov method_ = prepared_.method;
  Index n_ = given_.order;
  Index sides_;
  bool has_guess_;
  IterativeOptions options_ = setting_.announce_steps("iterating");
  std::vector<T> b_;
  std::vector<T> x_;
  std::vector<T> r_;
  Convergence convergence_;
  /// Why the last run of the refinement fell short, if it did.
  std::optional<NotConverged> last_stop_;
  BackwardErrors errors_;
};

template <class T>
class Iterated final : public Approach<T> {
 public:
  Iterated(Setting setting, const SparseMatrix<T>& a) : Approach<T>(std::move(setting)), a_(a) {}

  void prepare() override { prepared_for(Op::none, 1); }

  std::vector<T> answer_to(const Sides<T>& sides) override {
    return IteratedSolve<T>(this->setting_, *a_.context(), prepared_for(sides.op, sides.count), sides)
        .solve();
  }

 private:
  Prepared<T>& prepared_for(Op op, Index sides) {
    // Every rank holds b, x and the residual whole, and its share of the method's vectors.
    constexpr double whole_vectors = 4;
    const Setting& setting = this->setting_;
    const double shared_vectors =
        setting.attempt.method == Method::gmres ? 2.0 * setting.options().restart + 8 : 8;
    const Context& context = *a_.context();
    context.budget().require_room((whole_vectors + shared_vectors / context.communicator().size()) *
                                  static_cast<double>(a_.order() * sides) * sizeof(T));
    return prepared_ && prepared_->op == op ? *prepared_ : prepared_.emplace(setting, a_, op);
  }

  const SparseMatrix<T>& a_;
  std::optional<Prepared<T>> prepared_;
};

}  // namespace

template <class T>
std::unique_ptr<Approach<T>> iterated(Setting setting, const SparseMatrix<T>& a) {
  return std::make_unique<Iterated<T>>(std::move(setting), a);
}

#define TEGULA_INSTANTIATE(T) template std::unique_ptr<Approach<T>> iterated(Setting, const SparseMatrix<T>&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
