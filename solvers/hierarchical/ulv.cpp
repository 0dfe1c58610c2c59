#include "tegula/ulv.hpp"

#include "core/base/stopwatch.hpp"
#include "core/runtime/context.hpp"
#include "solvers/checked/backward_error.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/checked/norm_estimate.hpp"
#include "solvers/hierarchical/exact_rows.hpp"
#include "solvers/hierarchical/h2_product.hpp"
#include "solvers/hierarchical/ulv_factor.hpp"
#include "solvers/iterative/iteration_checks.hpp"
#include "solvers/iterative/operator_source.hpp"
#include "solvers/iterative/vectors.hpp"
#include "solvers/operations/arguments.hpp"
#include "tegula/text.hpp"
#include "tiles/matrix/recut.hpp"
#include "tiles/sources/sourced.hpp"

namespace tegula {

using namespace detail;

namespace {

// Of the tolerance, what GMRES may leave and what the compression may add. The two are independent, so their
// squares add up.
constexpr double share_of_gmres = 0.8;
constexpr double share_of_compression = 0.3;
// After so many steps, their progress decides whether the rank is to rise.
constexpr Index steps_on_trial = 25;
// Where it cannot rise, and their pace promises more such trials than this, the solve ends.
constexpr double most_trials_to_go = 40;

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

template <class T>
std::vector<double> norms_of_columns(Join join, const Tiles<T>& x) {
  const Tiles<T> norms = scalars_for(x);
  measure<T>(join, nullptr, x, norms);
  return values_of(norms);
}

}  // namespace

/// What stands behind a Ulv: a factor, a product, and the exact kernel that judges both.
template <class T>
class detail::UlvSolver {
 public:
  UlvSolver(const KernelSource<T>& source, UlvOptions options) {
    timed(summary_.seconds.tree, [&] { a_ = std::make_shared<const Clustered<T>>(source, options.leaf); });
    if (options.rank == 0) {
      const double leaf = static_cast<double>(a_->order()) / a_->leaves().cells;
      options.rank = static_cast<int>(std::ceil(100 * std::pow(UlvOptions{}.growth, std::log2(leaf / 256))));
    }
    factor_with(options, HUGE_VAL);
    while (!std::isfinite(log_determinant())) {
      if (!raise_rank()) throw NumericalFailure("the matrix is singular, or has an entry that is not finite");
    }
  }

  [[nodiscard]] double log_determinant() const { return factor_->log_determinant(); }
  [[nodiscard]] const UlvSummary& summary() const { return summary_; }

  // A equals its transpose, so its adjoint is its conjugate.
  double reciprocal_condition() {
    const Index n = a_->order();
    const HostSolve<T> solve = [&](std::vector<T>& columns, Op op) {
      if (op == Op::adjoint) std::ranges::transform(columns, columns.begin(), conjugate<T>);
      const Tiles<T> b = a_->in_order(input(view_of_columns(a_->context(), columns, n, 0)), "vector");
      const Tiles<T> x = b.alike();
      factor_->bound_to(b)(b, x);
      columns = whole_of(x);
      if (op == Op::adjoint) std::ranges::transform(columns, columns.begin(), conjugate<T>);
    };
    return 1 /
           std::max(1.0, estimate_norms({WeightedInverse::relative_to(norm(), n)}, solve, Search::quick)[0]);
  }

  KernelConvergence solve(const Tiles<T>& sides, const IterativeOptions& options) {
    if (sides.columns().entries() == 0) return {{.history = {0}}};
    const Tiles<T> b = a_->in_order(sides, "right-hand side");
    const std::vector<T> given = whole_of(sides);
    if (!std::ranges::all_of(given, [](T entry) { return std::isfinite(std::abs(entry)); }))
      throw InvalidInput("the right-hand side has an entry that is not finite");
    Fidelity needed = Fidelity::for_error(share_of_compression * options.tolerance * least_gain(b),
                                          a_->order(), a_->outliers());
    if (product_) needed = {needed.cutoff, product_->fidelity().sampling, product_->fidelity().landmarks};
    if (!product_ || product_->fidelity().cutoff > 2 * needed.cutoff) compress(needed);

    const Tiles<T> x = b.alike();
    KernelConvergence result;
    for (int tries = 1;; ++tries) {
      const std::optional<NotConverged::Cause> cause = iterate_on_product(x, b, options, result);
      const CheckedRows<T> rows(*a_, ++checks_);
      std::vector<T> r;
      timed(summary_.seconds.check, [&] { r = judge(x, given, rows, result); });
      if (result.residual <= options.tolerance) break;
      if (cause || tries == Fidelity::most_tries || !std::isfinite(result.residual))
        fail(cause, result, options);
      compress(product_->fidelity().tightened(result.residual / options.tolerance, rows.by_size(r)));
    }
    copy_across_cuts(x.storage(), sides.storage());
    sides.storage().wait();
    return result;
  }

 private:
  static void timed(double& seconds, const auto& work) {
    const Stopwatch watch;
    work();
    seconds += watch.seconds();
  }

  double norm() {
    if (!norm_) timed(summary_.seconds.check, [&] { norm_ = sampled_norm(*a_); });
    return norm_.value_or(0);
  }

  // Says whether that changed any level's rank.
  bool factor_with(const UlvOptions& options, double ceiling) {
    // A rank is cut short only where nothing but rounding is left.
    constexpr Cutoff rounding{0, 1e-14};
    const Partners partners(*a_->tree(), options.admissibility);
    const auto most_kept = [&](int height) {
      return std::min(ceiling, options.rank * std::pow(options.growth, height));
    };
    const int samples_per_point = factor_ || a_->tree()->is_uneven() ? 4 : 2;
    std::vector<Tier<T>> tiers;
    timed(summary_.seconds.bases, [&] {
      tiers = nested_bases(*a_, partners,
                           {1, true, rounding, [&](int m) { return samples_per_point * m; }, most_kept});
    });
    std::vector<Index> ranks = ranks_of(tiers);
    if (factor_ && ranks == summary_.factor.ranks) return false;
    timed(summary_.seconds.factor,
          [&] { factor_ = std::make_unique<const UlvFactor<T>>(a_, partners, std::move(tiers)); });
    summary_.options = options;
    summary_.factor = {std::move(ranks), factor_->bytes(), summary_.factor.builds + 1};
    return true;
  }

  // The growth becomes that of a surface's boundary, √2, and then that of a volume's, ∛4.
  bool raise_rank() {
    if (!can_rise_) return false;
    auto ceiling = static_cast<double>(a_->context()->tuning().highest_rank());
    for (const Index rank : summary_.factor.ranks) ceiling = std::max(ceiling, static_cast<double>(rank));
    UlvOptions higher = summary_.options;
    higher.rank *= 2;
    higher.growth = std::max(higher.growth, summary_.factor.builds == 1 ? 1.41 : 1.59);
    try {
      return can_rise_ = factor_with(higher, ceiling);
    } catch (const OutOfResources&) {
      return can_rise_ = false;
    }
  }

  void compress(const Fidelity& fidelity) {
    product_.reset();
    summary_.product = {.ranks = {}, .builds = summary_.product.builds};
    timed(summary_.seconds.compression,
          [&] { product_ = std::make_unique<const H2Product<T>>(a_, fidelity); });
    summary_.product = {product_->ranks(), product_->bytes(), summary_.product.builds + 1};
  }

  // ‖b‖ / ‖x‖ by the factor's x, in the column where that is least. The product's error goes with x, and the
  // tolerance with b.
  double least_gain(const Tiles<T>& b) {
    double gain = norm();
    const Stopwatch watch;
    const Tiles<T> x = b.alike();
    factor_->bound_to(b)(b, x);
    const std::vector<double> of_b = norms_of_columns(Join::hypotenuse, b);
    const std::vector<double> of_x = norms_of_columns(Join::hypotenuse, x);
    for (std::size_t j = 0; j < of_b.size(); ++j) {
      if (of_b[j] / of_x[j] > 0) gain = std::min(gain, of_b[j] / of_x[j]);
    }
    summary_.seconds.steps += watch.seconds();
    return gain;
  }

  // One run of GMRES, whose steps are added to the total's.
  std::optional<NotConverged> step_on(const Tiles<T>& x, const Tiles<T>& b, const IterativeOptions& options,
                                      Convergence& total) {
    IterativeOptions run = options;
    run.tolerance = std::max(share_of_gmres * options.tolerance, std::numeric_limits<double>::epsilon());
    run.max_iterations = std::min(options.max_iterations - total.iterations, steps_on_trial);
    if (options.progress)
      run.progress = [&](Index step, double residual) {
        options.progress(total.iterations + step, residual);
      };
    std::optional<NotConverged> stop;
    Convergence more;
    TileMatrix<T> answer = as_matrix(x);
    timed(summary_.seconds.steps, [&] {
      try {
        more = iterate(Krylov::gmres, operator_of<T>(*product_), answer, as_matrix(b),
                       operator_of<T>(*factor_), run);
      } catch (const NotConverged& short_of_it) {
        more = stop.emplace(short_of_it).convergence();
      }
    });
    total.iterations += more.iterations;
    total.history.insert(total.history.end(), more.history.begin() + (total.history.empty() ? 0 : 1),
                         more.history.end());
    return stop;
  }

  // Until x solves the compressed system, or it says why not.
  std::optional<NotConverged::Cause> iterate_on_product(const Tiles<T>& x, const Tiles<T>& b,
                                                        const IterativeOptions& options, Convergence& total) {
    using Cause = NotConverged::Cause;
    while (const std::optional<NotConverged> stop = step_on(x, b, options, total)) {
      const Convergence& run = stop->convergence();
      const bool has_stalled = stop->cause() != Cause::iteration_limit;
      // No rank helps where only rounding parts the recurrence from the true residual.
      if (total.iterations == options.max_iterations || run.residual <= options.tolerance ||
          (has_stalled && std::ranges::min(run.history) <= std::max(options.tolerance, 1e-15)))
        return stop->cause();
      const double trials_to_go =
          has_stalled ? HUGE_VAL
                      : std::log(run.residual / options.tolerance) / std::log(run.history[0] / run.residual);
      if (trials_to_go > 1 && !raise_rank() && trials_to_go > most_trials_to_go)
        return has_stalled ? stop->cause() : Cause::stagnation;
    }
    return std::nullopt;
  }

  // Gives the residual in those rows.
  std::vector<T> judge(const Tiles<T>& x, const std::vector<T>& b, const CheckedRows<T>& rows,
                       KernelConvergence& result) {
    std::vector<T> r = rows.of(b);
    std::ranges::transform(r, exact_rows(*a_, rows.sites(), x), r.begin(), std::minus{});
    result.checked_rows = rows.count();
    result.residual = worst_residual(rows.weighted(r), rows.count(), b, a_->order());
    result.scaled_residual = result.residual;
    result.backward_error =
        worst_backward_error(norm(), column_norms(Join::maximum, r, rows.count()),
                             norms_of_columns(Join::maximum, x), column_norms(Join::maximum, b, a_->order()));
    return r;
  }

  [[noreturn]] static void fail(std::optional<NotConverged::Cause> cause, const KernelConvergence& reached,
                                const IterativeOptions& options) {
    const char* advice =
        !std::isfinite(reached.residual) ? "the kernel or the answer has an entry that is not finite"
        : cause == NotConverged::Cause::iteration_limit
            ? "that is the limit, so allow more or take a dense method"
        : reached.backward_error < 1e-13
            ? "the matrix is too near to a singular one for less, so try a larger tolerance or diagonal"
        : cause ? "a higher rank did not help, so the matrix may be nearly singular; try a larger diagonal "
                  "or a dense method"
                : "closer compression did not help, so try a larger tolerance or a dense method";
    throw NotConverged(
        fmt::format("ULV and GMRES reached a residual of {:.1e} after {}, where {:g} is wanted; {}",
                    reached.residual, format_count(reached.iterations, "step"), options.tolerance, advice),
        cause.value_or(NotConverged::Cause::stagnation), reached);
  }

  std::shared_ptr<const Clustered<T>> a_;
  std::unique_ptr<const UlvFactor<T>> factor_;
  std::unique_ptr<const H2Product<T>> product_;
  UlvSummary summary_;
  std::optional<double> norm_;
  bool can_rise_ = true;
  unsigned checks_ = 0;
};

void detail::check_ulv_options(const UlvOptions& options) {
  const auto require = [](const char* name, double value, double least, double most) {
    if (!(value >= least && value <= most))
      throw InvalidInput(fmt::format("the {} must be from {} to {}, not {}", name, least, most, value));
  };
  require("points in a leaf", options.leaf, 8, 8192);
  require("rank", options.rank, 0, 8192);
  require("rank's growth", options.growth, 1, 2);
  require("admissibility", options.admissibility, 0, 10);
}

template <DoubleScalar T>
Ulv<T>::Ulv(std::unique_ptr<UlvSolver<T>> solver) : solver_(std::move(solver)) {}
template <DoubleScalar T>
Ulv<T>::Ulv(Ulv&& other) noexcept = default;
template <DoubleScalar T>
Ulv<T>& Ulv<T>::operator=(Ulv&& other) noexcept = default;
template <DoubleScalar T>
Ulv<T>::~Ulv() = default;

template <DoubleScalar T>
UlvSolver<T>& Ulv<T>::solver() const {
  if (!solver_) throw InvalidInput("the factorization was moved from");
  return *solver_;
}

template <DoubleScalar T>
KernelConvergence Ulv<T>::solve(TileMatrix<T>& b, const IterativeOptions& options) {
  check_options(options);
  return solver().solve(output(b), options);
}

template <DoubleScalar T>
double Ulv<T>::approximate_log_determinant() const {
  return solver().log_determinant();
}

template <DoubleScalar T>
double Ulv<T>::approximate_reciprocal_condition() {
  return solver().reciprocal_condition();
}

template <DoubleScalar T>
UlvSummary Ulv<T>::summary() const {
  return solver().summary();
}

template <DoubleScalar T>
Ulv<T> ulv(const KernelMatrix<T>& a, const UlvOptions& options) {
  check_ulv_options(options);
  const KernelSource<T>& source = *Internals::storage(a);
  // Rounding would hide this from the factor.
  if (const Formula& formula = source.kernel.formula;
      !source.kernel.function && !is_singular(formula.kernel) && formula.diagonal == 1) {
    source.context->communicator().together([&] {
      if (const auto rows = first_coincidence(source.sites))
        throw NumericalFailure(
            fmt::format("the matrix is singular: {}, and nothing is added to the diagonal", *rows));
    });
  }
  return Internals::make<Ulv<T>>(std::make_unique<UlvSolver<T>>(source, options));
}

#define TEGULA_INSTANTIATE(T) \
  template class Ulv<T>;      \
  template Ulv<T> ulv(const KernelMatrix<T>&, const UlvOptions&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
