#include "tegula/iterative.hpp"

#include <fmt/format.h>

#include <deque>

#include "solvers/iterative/iteration_checks.hpp"
#include "solvers/iterative/open_columns.hpp"
#include "solvers/iterative/residual_gauge.hpp"
#include "solvers/operations/arguments.hpp"
#include "tegula/text.hpp"

namespace tegula {

using namespace detail;

namespace {

using Cause = NotConverged::Cause;

constexpr int most_steps_between_restarts = 1000;

std::string describe_failure(Krylov method, Cause cause, const Convergence& reached, double tolerance,
                             bool at_rounding) {
  const char* other = method == Krylov::gmres ? "a longer restart, BiCGStab" : "GMRES";
  const auto message = [&](const char* event, const std::string& advice) {
    return fmt::format("{} {} after {}, at {} where {:g} is wanted; {}", name_of(method), event,
                       format_count(reached.iterations, "step"), describe_residual(reached, tolerance),
                       tolerance, advice);
  };
  if (cause == Cause::indefinite)
    return message("found that the matrix is not positive definite, nor negative definite,",
                   "try GMRES, BiCGStab or LU");
  if (cause == Cause::iteration_limit)
    return message("reached its limit", "try more steps, another preconditioner or a direct method");
  if (cause == Cause::breakdown)
    return message("broke down", fmt::format("try {}, another preconditioner, or scaling the matrix", other));
  if (at_rounding) return message("stagnated", "rounding allows no less, so try a larger tolerance");
  return message(
      "stagnated",
      fmt::format("the matrix may be singular, or try {}, another preconditioner or a direct method", other));
}

// Whether a pass, with these residuals from its start on, has stopped gaining. CG's may rise for long.
std::optional<Cause> cause_to_stop(Krylov method, std::span<const double> residuals, int restart) {
  constexpr double least_gain = 1.0001;
  constexpr std::size_t patience = 500;
  const std::size_t steps = residuals.size() - 1;
  const auto cycle = static_cast<std::size_t>(restart);
  if (method == Krylov::gmres && steps % cycle == 0 &&
      least_gain * residuals[steps] > residuals[steps - cycle])
    return Cause::stagnation;
  if (method != Krylov::bicgstab) return std::nullopt;
  // It has divided by zero twice, which leaves all as it was.
  if (residuals[steps] == residuals[steps - 1]) return Cause::breakdown;
  if (steps % patience == 0 && steps > patience &&
      least_gain * std::ranges::min(residuals.last(patience)) >
          std::ranges::min(residuals.first(steps + 1 - patience)))
    return Cause::stagnation;
  return std::nullopt;
}

/// One solve, in passes. Each starts from the true residual, from which the last one's recurrence had
/// drifted, and finds a correction.
template <class T>
class IterativeSolver {
 public:
  IterativeSolver(Krylov method, const LinearOperator<T>& a, Tiles<T> x, const Tiles<T>& b,
                  const LinearOperator<T>& preconditioner, const IterativeOptions& options)
      : method_(method),
        options_(options),
        x_(std::move(x)),
        multiply_(bound(a, x_, sweep_)),
        precondition_(bound(preconditioner, x_, sweep_)),
        gauge_(*Internals::storage(a), multiply_, *sweep_, b, r_) {
    // Rounding would keep a method with no preconditioner from ever seeing the small rows.
    if (const auto& rows = gauge_.rows(); !precondition_ && rows && rows->are_wild) {
      precondition_ = [this, weights = rows->weights](const Tiles<T>& r, const Tiles<T>& z) {
        sweep_->combine({1}, r, {0}, z, &weights);
      };
    }
    take_guess();
  }

  Convergence solve() {
    const bool has_two_norms = gauge_.rows() && method_ != Krylov::cg;
    // The weights cost time in each step, so they wait until they are needed.
    bool weighted = has_two_norms && gauge_.rows()->are_wild;
    for (int passes = 0, in_vain = 0; !(of_x_.worst() <= options_.tolerance); ++passes) {
      const double before = of_x_.worst();
      if (!std::isfinite(before)) fail(Cause::breakdown);
      const std::optional<Cause> cause = pass(weighted, weighted || passes > 0);
      take_correction();
      if (cause == Cause::indefinite) fail(*cause);
      if (of_x_.worst() <= options_.tolerance) break;
      if (result_.iterations == options_.max_iterations) fail(Cause::iteration_limit);
      constexpr double least_gain = 1.01;
      in_vain = least_gain * of_x_.worst() <= before ? 0 : in_vain + 1;
      if (in_vain == (gauge_.rows() ? 2 : 1)) fail(cause.value_or(Cause::stagnation), !cause);
      // A method that has stalled in one norm may go on in the other.
      weighted = has_two_norms && (!weighted || (!cause && in_vain == 0));
    }
    return result_;
  }

 private:
  /// A step that has yet to be looked at.
  struct Look {
    Step<T> step;
    typename ResidualGauge<T>::Lengths lengths;
  };

  [[noreturn]] void fail(Cause cause, bool at_rounding = false) const {
    throw NotConverged(describe_failure(method_, cause, result_, options_.tolerance, at_rounding), cause,
                       result_);
  }

  void take_guess() {
    const Tiles<T> largest = scalars_for(x_);
    sweep_->largest(x_, largest);
    sweep_->submit();
    if (!std::isfinite(worst_of(values_of(largest))))
      throw InvalidInput("the guess has an entry that is not finite");
    // Where b is zero, so is x, whatever the guess.
    if (const Tiles<T>& scales = gauge_.scales(); std::ranges::min(values_of(scales)) == 0)
      sweep_->combine({1, &scales, &scales}, x_, {0}, x_);
    accept(gauge_.of_answer(x_, r_));
    result_.history = {result_.residual};
  }

  void accept(Residuals residuals) {
    of_x_ = std::move(residuals);
    result_.residual = worst_of(of_x_.given);
    result_.scaled_residual = gauge_.rows() ? worst_of(of_x_.scaled) : result_.residual;
  }

  // Only if it lowers the true residuals.
  void take_correction() {
    sweep_->combine({1}, x_, {1, &gauge_.scales()}, correction_);
    if (Residuals found = gauge_.of_answer(correction_, r_); found.worst() < of_x_.worst()) {
      accept(std::move(found));
      sweep_->combine({1}, correction_, {0}, x_);
      sweep_->submit();
    } else {
      gauge_.of_answer(x_, r_);
    }
  }

  [[nodiscard]] Stepper<T> stepper(bool weighted) const {
    Iteration<T> iteration{multiply_, precondition_, correction_, r_, sweep_};
    if (weighted) iteration.weights = gauge_.both_weights();
    if (method_ == Krylov::cg) return conjugate_gradients(iteration);
    return method_ == Krylov::gmres ? gmres(iteration, options_.restart)
                                    : stabilized_biconjugate_gradients(iteration);
  }

  // The first curvature gives the sign that the others must have.
  bool is_indefinite(const Tiles<T>& curvatures, const OpenColumns<T>& columns) {
    const std::vector<double> values = values_of(curvatures);
    for (std::size_t j = 0; j < values.size(); ++j) {
      if (!columns.is_open(j)) continue;
      if (sign_ == 0) sign_ = values[j] < 0 ? -1 : 1;
      if (sign_ * values[j] <= 0) return true;
    }
    return false;
  }

  void take(const Step<T>& step) {
    owed_move_ = step.move_x;
    if (!step.can_wait) move_x();
  }

  void move_x() {
    if (owed_move_) std::exchange(owed_move_, nullptr)();
  }

  // Afterwards the first step that is pending has been taken.
  void submit_steps(std::deque<Look>& pending, const Stepper<T>& step, std::size_t wanted,
                    bool watches_scaled) {
    while (pending.size() < wanted && result_.iterations + std::ssize(pending) < options_.max_iterations) {
      if (!pending.empty()) take(pending.back().step);
      pending.push_back({step(), gauge_.measure(r_, watches_scaled)});
    }
    // The end of one step is fused with the start of the next, if there is one.
    if (pending.size() > 1) return;
    take(pending.front().step);
    sweep_->submit();
  }

  // Steps until the recurrence meets the tolerance, or says why it did not.
  std::optional<Cause> step_on(const Stepper<T>& step, OpenColumns<T>& columns, bool weighted,
                               bool watches_scaled) {
    constexpr double near = 1e3;
    const double tolerance = options_.tolerance;
    Residuals now = of_x_;
    std::vector<double> worst{now.worst()};
    // In about the norm that the method reduces.
    const auto reduced = [&] { return worst_of(now.given) + (weighted ? worst_of(now.scaled) : 0); };
    std::vector<double> progress{reduced()};
    for (std::deque<Look> pending; result_.iterations < options_.max_iterations; pending.pop_front()) {
      watches_scaled = watches_scaled || worst.back() <= near * tolerance;
      submit_steps(pending, step, steps_in_flight(worst, tolerance), watches_scaled);
      const Look& look = pending.front();
      if (look.step.curvatures && is_indefinite(*look.step.curvatures, columns)) return Cause::indefinite;
      now = columns.updated(now, gauge_.relative(look.lengths));
      if (!std::isfinite(now.worst())) return Cause::breakdown;

      worst.push_back(now.worst());
      progress.push_back(reduced());
      result_.history.push_back(worst_of(now.given));
      ++result_.iterations;
      if (options_.progress) options_.progress(result_.iterations, result_.history.back());
      if (worst.back() <= tolerance) return std::nullopt;
      if (const std::optional<Cause> cause = cause_to_stop(method_, progress, options_.restart)) return cause;
      if (columns.has_solved(now, tolerance)) {
        move_x();
        columns.close(now, tolerance);
      }
    }
    return Cause::iteration_limit;
  }

  std::optional<Cause> pass(bool weighted, bool watches_scaled) {
    sweep_->combine({0}, x_, {0}, correction_);
    OpenColumns<T> columns(*sweep_, correction_, of_x_, options_.tolerance);
    const Stepper<T> step = stepper(weighted);
    const std::optional<Cause> cause = step_on(step, columns, weighted, watches_scaled);
    move_x();
    columns.finish();
    return cause;
  }

  Krylov method_;
  const IterativeOptions& options_;
  Tiles<T> x_;
  Tiles<T> r_ = x_.alike();
  Tiles<T> correction_ = x_.alike();
  std::shared_ptr<Sweep<T>> sweep_ = std::make_shared<Sweep<T>>(Fusion::of_operations);
  Operator<T> multiply_;
  Operator<T> precondition_;
  ResidualGauge<T> gauge_;
  Residuals of_x_;
  /// That of the last step that was taken, if x does not have it yet.
  std::function<void()> owed_move_;
  double sign_ = 0;
  Convergence result_;
};

}  // namespace

std::string detail::describe_residual(const Convergence& reached, double tolerance) {
  return reached.residual <= tolerance && !(reached.scaled_residual <= tolerance)
             ? fmt::format("a residual of {:.1e} with the rows equilibrated,", reached.scaled_residual)
             : fmt::format("a residual of {:.1e}", reached.residual);
}

void detail::check_options(const IterativeOptions& options) {
  if (!(options.tolerance >= smallest_tolerance && options.tolerance < 1))
    throw InvalidInput(fmt::format("the tolerance must be from {} to less than 1, not {}", smallest_tolerance,
                                   options.tolerance));
  if (options.max_iterations < 0) throw InvalidInput("the limit on the steps cannot be negative");
  if (options.restart < 1 || options.restart > most_steps_between_restarts)
    throw InvalidInput(fmt::format("the restart must be from 1 to {} steps, not {}",
                                   most_steps_between_restarts, options.restart));
}

template <DoubleScalar T>
Convergence iterate(Krylov method, const std::type_identity_t<LinearOperator<T>>& a, TileMatrix<T>& x,
                    const TileMatrix<T>& b, const std::type_identity_t<LinearOperator<T>>& preconditioner,
                    const IterativeOptions& options) {
  check_options(options);
  const Tiles<T> sides = input(b);
  const Tiles<T> answer = output(x, sides);
  if (Internals::storage(a) == nullptr) throw InvalidInput("the matrix's operator is empty");
  if (!sides.is_full()) throw InvalidInput("the right-hand side must be a general matrix that is dense");
  if (x.rows() != b.rows() || x.columns() != b.columns())
    throw InvalidInput(fmt::format("the guess is {} x {}, but the right-hand side is {} x {}", x.rows(),
                                   x.columns(), b.rows(), b.columns()));
  std::optional<RowBlocks> blocks;
  for (const auto& [source, name] :
       {std::pair{Internals::storage(preconditioner), "preconditioner"}, {Internals::storage(a), "matrix"}}) {
    if (source == nullptr) continue;
    if (source->order.value_or(b.rows()) != b.rows())
      throw InvalidInput(fmt::format("the {} has {}, but the right-hand side has {}", name,
                                     format_count(*source->order, "row"), b.rows()));
    if (source->blocks) blocks = source->blocks;
  }
  if (b.rows() == 0 || b.columns() == 0) return {.history = {0}};

  Convergence result;
  std::exception_ptr failure;
  const auto solve = [&](const Tiles<T>& cut) {
    try {
      result = IterativeSolver<T>(method, a, cut, recut(sides, cut), preconditioner, options).solve();
    } catch (const NotConverged&) {
      failure = std::current_exception();
    }
  };
  blocks ? blocks->update(answer, solve) : solve(answer);
  x.wait();
  if (failure) std::rethrow_exception(failure);
  return result;
}

#define TEGULA_INSTANTIATE(T)                                                                             \
  template Convergence iterate<T>(Krylov, const LinearOperator<T>&, TileMatrix<T>&, const TileMatrix<T>&, \
                                  const LinearOperator<T>&, const IterativeOptions&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
