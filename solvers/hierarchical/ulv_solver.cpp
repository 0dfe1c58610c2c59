#include "solvers/hierarchical/ulv_solver.hpp"

#include "solvers/checked/forward_error.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/checked/norm_estimate.hpp"
#include "solvers/given/given_matrix.hpp"
#include "solvers/hierarchical/exact_rows.hpp"
#include "solvers/iterative/operator_source.hpp"
#include "solvers/iterative/vectors.hpp"
#include "tegula/text.hpp"
#include "tiles/sources/sourced.hpp"

namespace tegula::detail {
namespace {

using Cause = NotConverged::Cause;

// Of the tolerance, what GMRES may leave and what the compression may add. The two are independent, so their
// squares add up.
constexpr double share_of_gmres = 0.8;
constexpr double share_of_compression = 0.3;
// After so many steps, their progress decides whether the rank is to rise.
constexpr Index steps_on_trial = 25;
// Where it cannot rise, and their pace promises more such trials than this, the solve ends. It does so sooner
// if another method can take over.
constexpr double most_trials_to_go = 40;
constexpr double most_trials_beside_another = 4;

constexpr double wanted_error = 1e-6;
constexpr double least_tolerance = 2 * std::numeric_limits<double>::epsilon();
// Under this backward error, closer compression gains nothing.
constexpr double rounding_alone = 2e-15;
constexpr double nearly_rounding = 1e-13;

template <class T>
LinearOperator<T> operator_of(const auto& form) {
  return Internals::make<LinearOperator<T>>(OperatorSource<T>{
      .bind =
          [&form](const Tiles<T>& like, const auto& sweep) {
            return [sweep, apply = form.bound_to(like)](const Tiles<T>& x, const Tiles<T>& y) {
              sweep->submit();
              apply(x, y);
            };
          },
      .has_even_rows = true});
}

[[noreturn]] void refuse_residual(std::optional<Cause> cause, const KernelConvergence& reached,
                                  double tolerance) {
  const char* advice =
      !std::isfinite(reached.residual)  ? "the kernel or the answer has an entry that is not finite"
      : cause == Cause::iteration_limit ? "that is the limit, so allow more or take a dense method"
      : reached.backward_error < nearly_rounding
          ? "the matrix is too near to a singular one for less, so try a larger tolerance or diagonal"
      : cause ? "a higher rank did not help, so the matrix may be nearly singular; try a larger diagonal "
                "or a dense method"
              : "closer compression did not help, so try a larger tolerance or a dense method";
  throw NotConverged(
      fmt::format("ULV and GMRES reached a residual of {:.1e} after {}, where {:g} is wanted; {}",
                  reached.residual, format_count(reached.iterations, "step"), tolerance, advice),
      cause.value_or(Cause::stagnation), reached);
}

}  // namespace

template <class T>
UlvSolver<T>::UlvSolver(const KernelSource<T>& source, const UlvOptions& options,
                        bool expects_log_determinant, double most_seconds)
    : times_(times_for(source)), most_seconds_(most_seconds) {
  require_compressible(source.kernel);
  timed(summary_.seconds.tree, [&] { a_ = std::make_shared<const Clustered<T>>(source, options.leaf); });
  factor_with(first_options(source, options, expects_log_determinant), HUGE_VAL, false);
  while (!std::isfinite(log_determinant_of_factor())) {
    if (!raise_rank()) throw NumericalFailure("the matrix is singular, or has an entry that is not finite");
  }
}

// A equals its transpose, so its adjoint is its conjugate.
template <class T>
double UlvSolver<T>::reciprocal_condition() {
  const HostSolve<T> solve = [&](std::vector<T>& columns, Op op) {
    if (op == Op::adjoint) std::ranges::transform(columns, columns.begin(), conjugate<T>);
    const Tiles<T> b = a_->in_order(columns);
    const Tiles<T> x = b.alike();
    factor_->bound_to(b)(b, x);
    columns = whole_of(x);
    if (op == Op::adjoint) std::ranges::transform(columns, columns.begin(), conjugate<T>);
  };
  return 1 / std::max(1.0, estimate_norms({WeightedInverse::relative_to(norm(), a_->order())}, solve,
                                          Search::quick)[0]);
}

template <class T>
double UlvSolver<T>::norm() {
  if (!norm_) timed(summary_.seconds.check, [&] { norm_ = sampled_norm(*a_); });
  return norm_.value_or(0);
}

// Says whether that changed any level's rank.
template <class T>
bool UlvSolver<T>::factor_with(const UlvOptions& options, double ceiling, bool samples_more) {
  // A rank is cut short only where nothing but rounding is left.
  constexpr Cutoff rounding{0, 1e-14};
  const Partners partners(*a_->tree(), options.admissibility);
  const auto most_kept = [&](int height) {
    return std::min(ceiling, options.rank * std::pow(options.growth, height));
  };
  const int samples_per_point = samples_more || a_->tree()->is_uneven() ? 4 : 2;
  std::vector<Tier<T>> tiers;
  timed(summary_.seconds.bases, [&] {
    tiers = nested_bases(*a_, partners,
                         {1, true, rounding, [&](int m) { return samples_per_point * m; }, most_kept});
  });
  std::vector<Index> ranks = ranks_of(tiers);
  if (summary_.factor.builds > 1 && ranks == summary_.factor.ranks) return false;
  timed(summary_.seconds.factor,
        [&] { factor_ = std::make_unique<const UlvFactor<T>>(a_, partners, std::move(tiers)); });
  summary_.options = options;
  summary_.factor = {std::move(ranks), factor_->bytes(), summary_.factor.builds + 1};
  typical_gain_.reset();
  return true;
}

template <class T>
bool UlvSolver<T>::raise_rank(double factor) {
  const UlvOptions higher = raised(summary_.options, summary_.factor.builds, factor);
  if (!can_rise_ || (most_seconds_ -= ulv_factor_seconds(times_, a_->order(), higher)) < 0)
    return can_rise_ = false;
  auto ceiling = static_cast<double>(a_->context()->tuning().highest_rank());
  for (const Index rank : summary_.factor.ranks) ceiling = std::max(ceiling, static_cast<double>(rank));
  try {
    return can_rise_ = factor_with(higher, ceiling, factor == 2 || summary_.factor.builds > 1);
  } catch (const OutOfResources&) {
    return can_rise_ = false;
  }
}

template <class T>
void UlvSolver<T>::compress(const Fidelity& fidelity) {
  product_ = std::make_unique<CheckedProduct<T>>(a_, fidelity);
  summary_.product = {.ranks = {}, .builds = summary_.product.builds};
  timed(summary_.seconds.compression, [&] {
    const H2Product<T>& built = *product_->compressed();
    summary_.product = {built.ranks(), built.bytes(), summary_.product.builds + 1};
  });
}

template <class T>
void UlvSolver<T>::compress_to(double error) {
  Fidelity needed = Fidelity::for_error(error, a_->order(), a_->outliers());
  if (product_) needed = {needed.cutoff, product_->fidelity().sampling, product_->fidelity().landmarks};
  if (!product_ || product_->fidelity().cutoff > 2 * needed.cutoff) compress(needed);
}

// The product's error goes with x, and the tolerance with b.
template <class T>
double UlvSolver<T>::least_gain(const Tiles<T>& b) {
  double gain = norm();
  timed(summary_.seconds.steps, [&] {
    const Tiles<T> x = b.alike();
    factor_->bound_to(b)(b, x);
    const std::vector<double> of_b = vector_norms(Join::hypotenuse, b);
    const std::vector<double> of_x = vector_norms(Join::hypotenuse, x);
    for (std::size_t j = 0; j < of_b.size(); ++j) {
      if (of_b[j] / of_x[j] > 0) gain = std::min(gain, of_b[j] / of_x[j]);
    }
  });
  return gain;
}

template <class T>
double UlvSolver<T>::typical_gain() {
  if (!typical_gain_) typical_gain_ = least_gain(random_like(a_->vectors(1)));
  return typical_gain_.value_or(0);
}

template <class T>
double UlvSolver<T>::tolerance_for(double gain, const IterativeOptions& options, Aim aim) {
  // The largest error of x is several times its typical one.
  constexpr double margin = 0.05;
  if (aim == Aim::residual) return options.tolerance;
  return std::min(options.tolerance,
                  std::max(margin * wanted_error * typical_gain() / gain, least_tolerance));
}

// One run of GMRES, whose steps are added to the total's.
template <class T>
std::optional<NotConverged> UlvSolver<T>::step_on(const Tiles<T>& x, const Tiles<T>& b,
                                                  const IterativeOptions& options, Convergence& total) {
  IterativeOptions run = options;
  run.tolerance = std::max(share_of_gmres * options.tolerance, std::numeric_limits<double>::epsilon());
  run.max_iterations = std::min(options.max_iterations - total.iterations, steps_on_trial);
  if (options.progress)
    run.progress = [&](Index step, double residual) { options.progress(total.iterations + step, residual); };
  std::optional<NotConverged> stop;
  Convergence more;
  TileMatrix<T> answer = as_matrix(x);
  timed(summary_.seconds.steps, [&] {
    try {
      more = iterate(Krylov::gmres, operator_of<T>(*product_->compressed()), answer, as_matrix(b),
                     operator_of<T>(*factor_), run);
    } catch (const NotConverged& short_of_it) {
      more = stop.emplace(short_of_it).convergence();
    }
  });
  total.iterations += more.iterations;
  total.residual = more.residual;
  total.history.insert(total.history.end(), more.history.begin() + (total.history.empty() ? 0 : 1),
                       more.history.end());
  return stop;
}

// Until x solves the compressed system, or it says why not.
template <class T>
std::optional<Cause> UlvSolver<T>::iterate_on_product(const Tiles<T>& x, const Tiles<T>& b,
                                                      const IterativeOptions& options, Convergence& total) {
  const double most_trials = std::isfinite(most_seconds_) ? most_trials_beside_another : most_trials_to_go;
  while (const std::optional<NotConverged> stop = step_on(x, b, options, total)) {
    const Convergence& run = stop->convergence();
    const bool has_stalled = stop->cause() != Cause::iteration_limit;
    if (total.iterations == options.max_iterations || run.residual <= options.tolerance) return stop->cause();
    // No rank helps where only rounding parts the recurrence from the true residual.
    const double of_rounding =
        rounding_alone * norm() *
        worst_ratio(vector_norms(Join::hypotenuse, x), vector_norms(Join::hypotenuse, b));
    const double least = std::ranges::min(run.history);
    if (has_stalled ? least <= std::max(options.tolerance, 1e-15)
                    : run.residual <= std::min(of_rounding, 1e-2) && least < run.residual / 4)
      return has_stalled ? stop->cause() : Cause::stagnation;
    const double trials_to_go =
        has_stalled ? HUGE_VAL
                    : std::log(run.residual / options.tolerance) / std::log(run.history[0] / run.residual);
    if (trials_to_go > 1 && !raise_rank() && trials_to_go > most_trials)
      return has_stalled ? stop->cause() : Cause::stagnation;
  }
  return std::nullopt;
}

template <class T>
Residual<T> UlvSolver<T>::check(const Tiles<T>& x, const std::vector<T>& b, KernelConvergence& result) {
  const Index n = a_->order();
  Residual<T> r;
  timed(summary_.seconds.check, [&] { r = product_->residual(x, b); });
  result.checked_rows = r.exact_rows;
  result.scaled_residual = result.residual = worst_ratio(r.lengths, column_norms(Join::hypotenuse, b, n));
  result.backward_error =
      worst_backward_error(norm(), column_norms(Join::maximum, r.entries, n), vector_norms(Join::maximum, x),
                           column_norms(Join::maximum, b, n));
  return r;
}

// Gives the error of x, which is the answer to its residual. If that is the kernel's own, x also takes the
// answer, for as long as this helps. Any other would only lead x to the reference's errors.
template <class T>
double UlvSolver<T>::refine(const Tiles<T>& x, const std::vector<T>& b, const IterativeOptions& options,
                            Residual<T>& r, KernelConvergence& result) {
  constexpr double margin = 2;
  for (double last = HUGE_VAL; std::isfinite(result.residual);) {
    const Tiles<T> e = x.alike();
    Convergence steps;
    iterate_on_product(e, a_->in_order(r.entries), {1e-4, options.max_iterations}, steps);
    if (!(steps.residual < 0.1)) break;
    const double error = margin * worst_ratio(vector_norms(Join::maximum, e), vector_norms(Join::maximum, x));
    const bool is_done = error <= wanted_error &&
                         (result.residual <= options.tolerance || result.backward_error <= rounding_alone);
    if (is_done || !a_->has_cheap_rows() || !(error < last / 2)) return error;
    last = error;
    combine<T>({}, e, {}, x);
    r = check(x, b, result);
  }
  return HUGE_VAL;
}

template <class T>
KernelConvergence UlvSolver<T>::solve(const Tiles<T>& sides, const IterativeOptions& options, Aim aim) {
  if (sides.columns().entries() == 0) return {{.history = {0}}};
  const Tiles<T> b = a_->in_order(sides, "right-hand side");
  const std::vector<T> given = whole_of(sides);
  if (!std::ranges::all_of(given, is_finite_number<T>))
    throw InvalidInput("the right-hand side has an entry that is not finite");
  const double gain = least_gain(b);
  IterativeOptions steps = options;
  steps.tolerance = tolerance_for(gain, options, aim);
  compress_to(share_of_compression * steps.tolerance * gain);

  const Tiles<T> x = b.alike();
  KernelConvergence result;
  double last = HUGE_VAL;
  for (int tries = 1;; ++tries) {
    const std::optional<Cause> cause = iterate_on_product(x, b, steps, result);
    Residual<T> r = check(x, given, result);
    const auto misses_residual = [&] {
      return !(result.residual <= options.tolerance ||
               (aim == Aim::digits && result.backward_error <= nearly_rounding));
    };
    if (misses_residual() && (cause || tries == Fidelity::most_tries || !std::isfinite(result.residual)))
      refuse_residual(cause, result, options.tolerance);
    double excess = 0;
    if (aim == Aim::digits) {
      const double error = refine(x, given, options, r, result);
      result.digits = digits_for(std::max(error, std::numeric_limits<double>::epsilon()));
      const bool may_gain = result.backward_error > rounding_alone && tries < Fidelity::most_tries &&
                            error <= std::exchange(last, error) / 2;
      if (may_gain) excess = error / wanted_error;
    }
    if (excess > 1)
      steps.tolerance = std::max(std::min(steps.tolerance, result.residual) / excess / 4, least_tolerance);
    if (misses_residual()) excess = std::max(excess, result.residual / options.tolerance);
    if (excess <= 1) break;
    compress(product_->fidelity().tightened(excess, r.worst));
  }
  copy_across_cuts(x.storage(), sides.storage());
  sides.storage().wait();
  return result;
}

template <class T>
std::vector<T> UlvSolver<T>::row_sums(const IterativeOptions& options, Aim aim) {
  const Tiles<T> ones = a_->in_order(std::vector<T>(a_->order(), 1));
  const double gain =
      sampled_lengths(*a_, a_->tree()->sites(), ones)[0] / std::sqrt(static_cast<double>(a_->order()));
  compress_to(share_of_compression * tolerance_for(gain, options, aim) * gain);
  std::vector<T> sums;
  timed(summary_.seconds.check, [&] { sums = whole_of(product_->reference_times(ones)); });
  return sums;
}

// With any x, 2 kᴴ x − xᴴ A x is short by rᴴ A⁻¹ r for its residual r. That must be small beside what is left
// of the diagonal entry, which may be as little as A's smallest eigenvalues.
template <class T>
std::vector<double> UlvSolver<T>::schur_complements(const Tiles<T>& k, double diagonal) {
  constexpr double wanted_share = 2e-4;
  constexpr double most_excess = 100;
  constexpr double rounding = 1e-14;
  compress_to(wanted_error * typical_gain());
  const Tiles<T> x = k.alike();
  IterativeOptions options;
  KernelConvergence steps;
  for (;;) {
    const std::optional<Cause> cause = iterate_on_product(x, k, options, steps);
    const Tiles<T> r = product_->times(x);
    combine<T>({1}, k, {-1}, r);
    const std::vector<double> lengths = vector_norms(Join::hypotenuse, r);
    combine<T>({1}, k, {1}, r);
    const Tiles<T> forms = scalars_for(x);
    dot(x, r, forms);
    std::vector<double> left = values_of(forms);
    double excess = 0;
    for (std::size_t j = 0; j < left.size(); ++j) {
      left[j] = std::max(diagonal - left[j], 0.0);
      excess =
          joined(Join::maximum, excess,
                 lengths[j] * lengths[j] / typical_gain() / (wanted_share * left[j] + rounding * diagonal));
    }
    const bool is_last = cause || options.tolerance <= least_tolerance || !std::isfinite(excess);
    if (excess <= (is_last ? most_excess : 1)) return left;
    options.tolerance = std::min(options.tolerance, steps.residual) / std::sqrt(excess) / 4;
    if (is_last) refuse_residual(cause, steps, options.tolerance);
    options.tolerance = std::max(options.tolerance, least_tolerance);
  }
}

#define TEGULA_INSTANTIATE(T) template class UlvSolver<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
