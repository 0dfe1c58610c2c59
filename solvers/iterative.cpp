#include "tegula/solvers/iterative.hpp"

#include <fmt/format.h>

#include <deque>

#include "tegula/core/units.hpp"
#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/iteration_checks.hpp"
#include "tegula/solvers/open_columns.hpp"
#include "tegula/solvers/row_weights.hpp"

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

double worst_of(const std::vector<double>& values) {
  double worst = 0;
  for (const double value : values) worst = joined(Join::maximum, worst, value);
  return worst;
}

/// Each column's relative residual, as given and with the rows equilibrated.
struct Residuals {
  std::vector<double> given;
  /// Empty if they were not computed.
  std::vector<double> scaled;

  [[nodiscard]] double worse(std::size_t j) const {
    return scaled.empty() ? given[j] : joined(Join::maximum, given[j], scaled[j]);
  }
  [[nodiscard]] double worst() const { return joined(Join::maximum, worst_of(given), worst_of(scaled)); }
};

/// One solve, in passes. Each starts from the true residual, from which the last one's recurrence had
/// drifted, and finds a correction. All is scaled so that b's largest entry is 1, which keeps inner products
/// in range.
template <class T>
class IterativeSolver {
 public:
  IterativeSolver(Krylov method, const LinearOperator<T>& a, Tiles<T> x, Tiles<T> b,
                  const LinearOperator<T>& preconditioner, const IterativeOptions& options)
      : method_(method), options_(options), x_(std::move(x)), b_(std::move(b)) {
    multiply_ = bound(a, x_, sweep_);
    precondition_ = bound(preconditioner, x_, sweep_);
    start();
    rows_ = row_weights(*Internals::storage(a), multiply_, *sweep_, x_);
    if (rows_) weigh_rows();
    accept(true_residuals(x_));
    result_.history = {result_.residual};
  }

  Convergence solve() {
    const bool has_two_norms = rows_ && method_ != Krylov::cg;
    // The weights cost time in each step, so they wait until they are needed.
    bool weighted = has_two_norms && rows_->are_wild;
    for (int passes = 0, in_vain = 0; !(reached_ <= options_.tolerance); ++passes) {
      const double before = reached_;
      if (!std::isfinite(before)) fail(Cause::breakdown);
      const std::optional<Cause> cause = pass(weighted, weighted || passes > 0);
      take_correction();
      if (cause == Cause::indefinite) fail(*cause);
      if (reached_ <= options_.tolerance) break;
      if (result_.iterations == options_.max_iterations) fail(Cause::iteration_limit);
      constexpr double least_gain = 1.01;
      in_vain = least_gain * reached_ <= before ? 0 : in_vain + 1;
      if (in_vain == (rows_ ? 2 : 1)) fail(cause.value_or(Cause::stagnation), !cause);
      // A method that has stalled in one norm may go on in the other.
      weighted = has_two_norms && (!weighted || (!cause && in_vain == 0));
    }
    return result_;
  }

 private:
  /// What a step leaves to be looked at.
  struct Look {
    Step<T> step;
    Tiles<T> lengths;
    std::optional<Tiles<T>> scaled_lengths;
  };

  [[noreturn]] void fail(Cause cause, bool at_rounding = false) const {
    throw NotConverged(describe_failure(method_, cause, result_, options_.tolerance, at_rounding), cause,
                       result_);
  }

  void start() {
    const Tiles<T> of_x = scalars_for(x_);
    sweep_->largest(x_, of_x);
    sweep_->largest(b_, scales_);
    sweep_->combine({1, nullptr, &scales_}, b_, {0}, r_);
    sweep_->length(r_, of_b_);
    sweep_->submit();
    for (const auto& [largest, name] : {std::pair{scales_, "right-hand side"}, {of_x, "guess"}}) {
      if (!std::isfinite(worst_of(values_of(largest))))
        throw InvalidInput(fmt::format("the {} has an entry that is not finite", name));
    }
    b_lengths_ = values_of(of_b_);
    // Where b is zero, so is x, whatever the guess.
    if (std::ranges::min(b_lengths_) == 0) sweep_->combine({1, &of_b_, &of_b_}, x_, {0}, x_);
  }

  // It goes from b itself, whose small rows might underflow in r.
  void weigh_rows() {
    const Tiles<T> lengths = scalars_for(x_);
    const Tiles<T>& weights = rows_->weights;
    scaled_.emplace(Scaled{scalars_for(x_), x_.alike()});
    sweep_->largest(b_, scaled_->largest_in_b, &weights);
    sweep_->combine({1, nullptr, &scaled_->largest_in_b}, b_, {0}, correction_, &weights);
    sweep_->length(correction_, lengths);
    sweep_->combine({1, &scales_, &scaled_->largest_in_b}, weights, {0}, scaled_->weights);
    sweep_->submit();
    scaled_->b_lengths = values_of(lengths);
  }

  // Waits.
  [[nodiscard]] Residuals relative(const Tiles<T>& lengths, const std::optional<Tiles<T>>& scaled) const {
    const auto divided = [](std::vector<double> values, const std::vector<double>& by) {
      for (std::size_t j = 0; j < values.size(); ++j) values[j] /= by[j] == 0 ? 1 : by[j];
      return values;
    };
    return {divided(values_of(lengths), b_lengths_),
            scaled ? divided(values_of(*scaled), scaled_->b_lengths) : std::vector<double>()};
  }

  // Leaves the residual, over b's largest entry, in r.
  Residuals true_residuals(const Tiles<T>& x) {
    const Tiles<T> lengths = scalars_for(x_);
    std::optional<Tiles<T>> scaled_lengths;
    multiply_(x, r_);
    sweep_->combine({1}, b_, {-1}, r_);
    if (rows_) {
      const Tiles<T> scaled = x_.alike();
      sweep_->combine({1, nullptr, &scaled_->largest_in_b}, r_, {0}, scaled, &rows_->weights);
      sweep_->length(scaled, scaled_lengths.emplace(scalars_for(x_)));
    }
    sweep_->combine({1, nullptr, &scales_}, r_, {0}, r_);
    sweep_->length(r_, lengths);
    sweep_->submit();
    return relative(lengths, scaled_lengths);
  }

  void accept(Residuals residuals) {
    of_x_ = std::move(residuals);
    reached_ = of_x_.worst();
    result_.residual = worst_of(of_x_.given);
    result_.scaled_residual = rows_ ? worst_of(of_x_.scaled) : result_.residual;
  }

  // Only if it lowers the true residuals.
  void take_correction() {
    sweep_->combine({1}, x_, {1, &scales_}, correction_);
    if (Residuals found = true_residuals(correction_); found.worst() < reached_) {
      accept(std::move(found));
      sweep_->combine({1}, correction_, {0}, x_);
      sweep_->submit();
    } else {
      true_residuals(x_);
    }
  }

  // A residual that is small with these is small both as given and equilibrated.
  [[nodiscard]] Tiles<T> both_weights() const {
    std::vector<double> shares(b_lengths_.size());
    for (std::size_t j = 0; j < shares.size(); ++j)
      shares[j] = b_lengths_[j] == 0 ? 1 : scaled_->b_lengths[j] / b_lengths_[j];
    Tiles<T> weights =
        x_.alike({.function = by_blocks([shares](Index /*row*/, Index column, const RawBlock& block) {
                    for (int j = 0; j < block.columns; ++j)
                      std::fill_n(&block.as<T>()(0, j), block.rows, shares[column + j]);
                  })});
    sweep_->combine({1}, scaled_->weights, {1}, weights);
    return weights;
  }

  [[nodiscard]] Stepper<T> stepper(bool weighted) const {
    Iteration<T> iteration{multiply_, precondition_, correction_, r_, sweep_};
    // Rounding would keep a method with no preconditioner from ever seeing the small rows.
    if (!precondition_ && rows_ && rows_->are_wild) {
      iteration.precondition = [this](const Tiles<T>& x, const Tiles<T>& y) {
        sweep_->combine({1}, x, {0}, y, &rows_->weights);
      };
    }
    if (method_ == Krylov::cg) return conjugate_gradients(iteration);
    if (weighted) iteration.weights = both_weights();
    return method_ == Krylov::gmres ? gmres(iteration, options_.restart)
                                    : stabilized_biconjugate_gradients(iteration);
  }

  Look look_after(Step<T> step, bool with_scaled) {
    Look look{std::move(step), scalars_for(x_), std::nullopt};
    sweep_->length(r_, look.lengths);
    if (with_scaled) sweep_->length(r_, look.scaled_lengths.emplace(scalars_for(x_)), &scaled_->weights);
    return look;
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

  // Steps until the recurrence meets the tolerance, or says why it did not. Near the tolerance it watches the
  // scaled residual in any case.
  std::optional<Cause> pass(bool weighted, bool watches_scaled) {
    constexpr double near = 1e3;
    const double tolerance = options_.tolerance;
    sweep_->combine({0}, b_, {0}, correction_);
    const Stepper<T> step = stepper(weighted);
    OpenColumns<T> columns(*sweep_, correction_,
                           [&](std::size_t j) { return !(of_x_.worse(j) <= tolerance); });
    std::vector<double> residuals{reached_};
    std::vector<double> given = of_x_.given;
    std::deque<Look> pending;
    std::optional<Cause> cause = Cause::iteration_limit;
    for (; result_.iterations < options_.max_iterations; pending.pop_front()) {
      while (pending.size() < steps_in_flight(residuals, tolerance) &&
             result_.iterations + std::ssize(pending) < options_.max_iterations) {
        if (!pending.empty()) pending.back().step.move_x();
        pending.push_back(
            look_after(step(), rows_ && (watches_scaled || std::ranges::min(residuals) <= near * tolerance)));
      }
      // The end of one step is fused with the start of the next, if there is one.
      const Look& look = pending.front();
      if (pending.size() == 1) {
        look.step.move_x();
        sweep_->submit();
      }
      if (look.step.curvatures && is_indefinite(*look.step.curvatures, columns)) {
        cause = Cause::indefinite;
        break;
      }
      const Residuals now = relative(look.lengths, look.scaled_lengths);
      double residual = 0;
      for (std::size_t j = 0; j < given.size(); ++j) {
        if (!columns.is_open(j)) continue;
        given[j] = now.given[j];
        residual = joined(Join::maximum, residual, now.worse(j));
      }
      if (!std::isfinite(residual)) {
        cause = Cause::breakdown;
        break;
      }
      residuals.push_back(residual);
      result_.history.push_back(worst_of(given));
      ++result_.iterations;
      if (options_.progress) options_.progress(result_.iterations, result_.history.back());
      if (const std::optional<Cause> end = cause_to_stop(method_, residuals, options_.restart);
          residual <= tolerance || end) {
        cause = residual <= tolerance ? std::nullopt : end;
        break;
      }
      columns.close([&](std::size_t j) { return now.worse(j) <= tolerance; });
    }
    columns.finish();
    return cause;
  }

  /// What the residual with equilibrated rows needs.
  struct Scaled {
    Tiles<T> largest_in_b;
    /// These turn r into that residual, over b's largest entry there.
    Tiles<T> weights;
    std::vector<double> b_lengths = {};
  };

  Krylov method_;
  const IterativeOptions& options_;
  Tiles<T> x_;
  Tiles<T> b_;
  Tiles<T> r_ = x_.alike();
  Tiles<T> correction_ = x_.alike();
  Tiles<T> scales_ = scalars_for(x_);
  Tiles<T> of_b_ = scalars_for(x_);
  std::shared_ptr<Sweep<T>> sweep_ = std::make_shared<Sweep<T>>(Fusion::of_operations);
  Operator<T> multiply_;
  Operator<T> precondition_;
  std::vector<double> b_lengths_;
  /// Neither is set if all rows have one size.
  std::optional<RowWeights<T>> rows_;
  std::optional<Scaled> scaled_;
  Residuals of_x_;
  double reached_ = 0;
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
