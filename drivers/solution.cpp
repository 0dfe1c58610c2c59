#include "tegula/drivers/solution.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "tegula/codelets/blas.hpp"
#include "tegula/core/context.hpp"
#include "tegula/core/internals.hpp"
#include "tegula/core/stopwatch.hpp"
#include "tegula/core/units.hpp"
#include "tegula/drivers/compressed.hpp"
#include "tegula/drivers/factor.hpp"
#include "tegula/drivers/file_residual.hpp"
#include "tegula/drivers/inverse_entries.hpp"
#include "tegula/drivers/iterated.hpp"
#include "tegula/drivers/progress.hpp"
#include "tegula/drivers/scaled_matrix.hpp"
#include "tegula/solvers/backward_error.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

constexpr Index checked_columns = 3;
// Past this, the matrix is too near to a singular one for its inverse to have two right digits.
constexpr double largest_diagonal_difference = 1e-2;
constexpr double largest_harmless_condition = 1e14;
constexpr double largest_harmless_condition_in_single = 1e6;
// The backward error of an answer that was not refined. Past this, the factor's entries have grown.
constexpr double largest_error_of_stable_factor = 1e-12;

template <class T>
class Solver {
 public:
  Solver(Runtime& runtime, const Problem& problem, const Attempt& attempt, Index tile, Grid grid,
         std::optional<Ordering> ordering, Precision precision, bool show_progress)
      : context_(*Internals::context(runtime)),
        problem_(problem),
        attempt_(attempt),
        precision_(attempt.shaken ? Precision::full : precision),
        a_(runtime, problem, attempt, tile, grid, ordering,
           precision_ == Precision::full ? sizeof(T) : sizeof(Single<T>)),
        n_(a_.order()),
        show_progress_(show_progress) {
    solution_.attempt = attempt;
    solution_.choice = a_.choice();
  }

  Solution solve() {
    const Index sides = problem_.b ? problem_.b->columns : 1;
    a_.require_room_for(sides, true);
    std::vector<T> b = a_.vectors(sides);
    if (problem_.b) {
      problem_.b->copy_block(0, 0, n_, sides, b.data(), n_);
    } else {
      b = checked_row_sums(a_.residual(std::vector<T>(n_, -1), std::move(b)));
    }
    std::vector<T> x = b;
    const ProgressLine progress = start("solving", a_.choice().flops + flops_to_solve(sides));
    const Stopwatch watch;
    const Factor<T> factor = factor_by(attempt_, precision_, a_.matrix());
    solution_.mixed = apply(factor, x);
    solution_.seconds = watch.seconds();
    solution_.determinant = factor.determinant();
    solution_.rough = factor.rough;
    if (solution_.mixed && solution_.determinant) solution_.choice.bytes *= 2;
    scale_as(factor);
    check_stability(factor, Goal::solve);
    const std::vector<T> r = refine(factor, b, x);
    solution_.residual = worst_residual(r, n_, b, n_);
    const Sensitivity sensitivity = check_condition(factor);
    solution_.digits = is_nearly_singular(sensitivity) ? 0 : scaled_->digits(sensitivity, x, r);
    if (solution_.digits == 0 && !is_nearly_singular(sensitivity))
      solution_.warnings.emplace_back("x is so sensitive to rounding that it may have no right digit");
    solution_.check_fell_back = !solution_.determinant && factor.determinant();
    solution_.answer = file_of(x, n_, sides);
    return std::move(solution_);
  }

  Solution invert(Entries wanted) {
    a_.require_room_for(checked_columns, true, wanted == Entries::all ? std::pow(n_, 2) * sizeof(T) : 0);
    InverseEntries<T> entries(context_, problem_.a, wanted);
    attempt_.method == Method::cholesky ? invert_selected(entries) : invert_by_columns(entries);
    solution_.answer = entries.as_file(problem_.mirror == Op::adjoint);
    return std::move(solution_);
  }

  Solution log_determinant() {
    const ProgressLine progress = start("factoring", a_.choice().flops);
    if (attempt_.method == Method::cholesky) {
      const Stopwatch watch;
      solution_.determinant = {tegula::log_determinant(a_.matrix()).get()};
      solution_.seconds = watch.seconds();
    } else {
      checked_factor(Goal::log_determinant);
    }
    return std::move(solution_);
  }

 private:
  ProgressLine start(const char* work, double flops) {
    solution_.flops = flops;
    const auto& done = context_.workers().executed().flops;
    return {show_progress_, work,
            [&done, before = done.load(), share = flops / context_.communicator().size()] {
              return (done - before) / share;
            }};
  }

  [[nodiscard]] double flops_to_solve(Index sides) const {
    return (attempt_.method == Method::lu ? 1 : 2) * multiply_add_flops<T> * static_cast<double>(sides) *
           a_.choice().entries;
  }

  std::optional<Refinement> apply(const Factor<T>& factor, std::vector<T>& vectors, Op op = Op::none) {
    TileMatrix<T> view = a_.view_of(vectors);
    return factor.solve(view, op);
  }

  // After a wait for the factor, so that for Cholesky the diagonal is positive.
  void scale_as(const Factor<T>& factor) {
    Equilibration weights;
    if (attempt_.method == Method::cholesky) {
      for (Index i = 0; i < n_; ++i) weights.rows.push_back(1 / std::sqrt(problem_.a(i, i).real()));
      weights.columns = weights.rows;
    } else {
      weights = factor.weights ? *factor.weights : equilibration(a_.matrix());
    }
    scaled_.emplace(a_, std::move(weights));
  }

  // Gives the last residual. Even a Cholesky factor may need this, since the upper triangle can differ by
  // rounding.
  std::vector<T> refine(const Factor<T>& factor, const std::vector<T>& b, std::vector<T>& x) {
    std::vector<T> r;
    double given = 0;
    double worse = 0;
    const bool single = precision_ == Precision::single;
    const auto measure = [&] {
      r = a_.residual(x, b);
      given = worst_backward_error(a_.norm(), a_.largest_in(r), a_.largest_in(x), a_.largest_in(b));
      return worse = joined(Join::maximum, given, scaled_->backward_error(x, r, b));
    };
    const int steps =
        refine_until(single ? largest_backward_error_in_single : largest_backward_error, measure, [&] {
          if (single) {
            throw NumericalFailure(
                fmt::format("the backward error is {:.1e}, and in single precision must be at most {:.0e}",
                            worse, largest_backward_error_in_single));
          }
          apply(factor, r);
          std::ranges::transform(x, r, x.begin(), std::plus{});
        });
    solution_.refinement_steps = std::max(solution_.refinement_steps, steps);
    solution_.backward_error = std::max(solution_.backward_error, given);
    return r;
  }

  // Refinement mends an answer from a factor that has grown, but not its determinant or condition. The user's
  // right-hand side may hide the growth, so this takes a random answer.
  void check_stability(const Factor<T>& factor, Goal goal) {
    if (attempt_.method == Method::cholesky || factor.exact() == nullptr) return;
    const std::vector<T> b = a_.residual(scaled_->random_answer(), a_.vectors(1));
    std::vector<T> x = b;
    apply(as_factor(*factor.exact()), x);
    const double error = scaled_->backward_error(x, a_.residual(x, b), b);
    if (error <= largest_error_of_stable_factor) return;
    if (std::isnan(error)) throw_for_backward_error(error);
    const std::string finding =
        fmt::format("the factor is unstable, with a backward error of {:.1e} before refinement", error);
    const bool has_better = attempt_.pivoting == Pivoting::partial && !attempt_.shaken;
    if (has_better || goal == Goal::log_determinant || error > largest_backward_error_in_single)
      throw NumericalFailure(finding);
    solution_.warnings.push_back(finding +
                                 ", so the determinant and rcond are less accurate than the answer");
  }

  [[nodiscard]] double harmless_condition() const {
    return precision_ == Precision::single ? largest_harmless_condition_in_single
                                           : largest_harmless_condition;
  }
  [[nodiscard]] bool is_nearly_singular(const Sensitivity& sensitivity) const {
    return !(sensitivity.scaled_condition <= harmless_condition());
  }

  // Rounding can leave a singular matrix with pivots that are not zero.
  Sensitivity check_condition(const Factor<T>& factor) {
    const Sensitivity sensitivity =
        scaled_->sensitivity([&](std::vector<T>& columns, Op op) { apply(factor, columns, op); });
    if (sensitivity.condition) solution_.rcond = 1 / *sensitivity.condition;
    if (is_nearly_singular(sensitivity)) {
      if (attempt_.zero_pivot) throw Singular(*attempt_.zero_pivot);
      solution_.warnings.push_back(fmt::format(
          "the matrix is singular, or nearly so{}: its condition number is above {:.0e}, even when "
          "scaled, so the results may have no right digit",
          precision_ == Precision::single ? " for single precision" : "", harmless_condition()));
    }
    return sensitivity;
  }

  Factor<T> checked_factor(Goal goal) {
    const Stopwatch watch;
    Factor<T> factor = factor_by(attempt_, precision_, a_.matrix());
    solution_.determinant = factor.determinant();
    solution_.seconds = watch.seconds();
    scale_as(factor);
    check_stability(factor, goal);
    check_condition(factor);
    return factor;
  }

  std::vector<T> columns_of_inverse(const Factor<T>& factor, const std::vector<Index>& wanted,
                                    double& seconds) {
    std::vector<T> units = a_.vectors(std::ssize(wanted));
    for (std::size_t k = 0; k < wanted.size(); ++k) units[wanted[k] + k * n_] = 1;
    std::vector<T> columns = units;
    const Stopwatch watch;
    apply(factor, columns);
    seconds += watch.seconds();
    refine(factor, units, columns);
    return columns;
  }

  void invert_by_columns(InverseEntries<T>& entries) {
    // Every rank holds them several times, which is to stay small beside its share of the factor.
    const auto entries_at_once =
        static_cast<Index>(std::clamp(std::min(context_.common().host_bytes / 128,
                                               a_.choice().entries / 8 / context_.communicator().size()),
                                      0x1p16, 0x1p24));
    const ProgressLine progress = start("inverting", a_.choice().flops + flops_to_solve(n_));
    const Factor<T> factor = checked_factor(Goal::inverse);
    for (Index first = 0; first < n_;) {
      std::vector<Index> wanted(std::clamp<Index>(entries_at_once / n_, 1, n_ - first));
      std::iota(wanted.begin(), wanted.end(), first);
      entries.take(first, columns_of_inverse(factor, wanted, solution_.seconds));
      first += std::ssize(wanted);
    }
  }

  void invert_selected(InverseEntries<T>& entries) {
    std::vector<Index> sampled;
    for (Index k = 0; n_ > 0 && k < checked_columns; ++k)
      sampled.push_back(k * (n_ - 1) / (checked_columns - 1));
    const ProgressLine progress = start("inverting", 3 * a_.choice().flops);
    const Stopwatch factoring;
    Cholesky<T> factor = cholesky(a_.matrix());
    solution_.determinant = as_factor(factor).determinant();
    solution_.seconds = factoring.seconds();
    scale_as(as_factor(factor));
    double checking = 0;
    const std::vector<T> columns = columns_of_inverse(as_factor(factor), sampled, checking);
    check_condition(as_factor(factor));

    const Stopwatch inverting;
    const SelectedInverse<T> inverse = selected_inverse(std::move(factor));
    const std::vector<T> diagonal = inverse.diagonal();
    solution_.seconds += inverting.seconds();
    double& difference = solution_.diagonal_difference.emplace();
    for (std::size_t k = 0; k < sampled.size(); ++k)
      difference = joined(Join::maximum, difference,
                          std::abs(diagonal[sampled[k]] / columns[sampled[k] + k * n_] - 1.0));
    // No entry of a positive definite matrix is larger than its diagonal's largest, so these speak for all.
    if (!std::ranges::all_of(diagonal, [](T entry) { return std::isfinite(std::abs(entry)); }))
      throw NumericalFailure("the inverse overflows double precision; scale the matrix");
    if (!(difference <= largest_diagonal_difference) ||
        !std::ranges::all_of(diagonal, [](T entry) { return std::real(entry) > 0; }))
      throw NumericalFailure(
          "the matrix is too near to a singular one: two ways to its inverse's diagonal disagree");
    entries.take(inverse, a_.choice().tile);
  }

  Context& context_;
  const Problem& problem_;
  const Attempt& attempt_;
  Precision precision_;
  GivenMatrix<T> a_;
  std::optional<ScaledMatrix<T>> scaled_;
  Index n_;
  bool show_progress_;
  Solution solution_;
};

// No reader has checked that of an array which is not in memory.
void require_room_for_list(const Context& context, const Problem& problem) {
  context.communicator().together([&] {
    const double bytes = problem.entries * sizeof(Entry) / context.communicator().size();
    if (problem.a.sparse || !problem.a.elsewhere || bytes <= context.resources().host_bytes) return;
    throw OutOfResources(
        fmt::format("the matrix does not fit in memory: a list of its entries needs {}, and {} is available",
                    format_bytes(bytes), format_bytes(context.resources().host_bytes)));
  });
}

template <class T>
Solution solve_in(Runtime& runtime, const Problem& problem, const MatrixFlags& flags, const Attempt& attempt,
                  Index tile, bool show_progress) {
  if (attempt.method == Method::ulv)
    return solve_compressed<T>(runtime, problem, flags, attempt, show_progress);
  // The whole inverse is dense whatever the matrix is.
  const bool dense = (flags.goal == Goal::inverse && flags.entries == Entries::all) ||
                     (!flags.ordering && !problem.sparse());
  if (!dense || is_iterative(attempt.method)) require_room_for_list(*Internals::context(runtime), problem);
  if (is_iterative(attempt.method))
    return iterate_and_check<T>(runtime, problem, flags, attempt, tile, show_progress);
  const auto ordering = dense ? std::nullopt : std::optional(flags.ordering.value_or(Ordering::automatic));
  const auto solver = [&](std::optional<Ordering> order) {
    return Solver<T>(runtime, problem, attempt, tile, flags.grid, order, flags.precision, show_progress);
  };
  if (flags.goal == Goal::solve) return solver(ordering).solve();
  if (flags.goal == Goal::inverse) return solver(ordering).invert(flags.entries);
  try {
    return solver(ordering).log_determinant();
  } catch (const OutOfResources&) {
    if (ordering != Ordering::automatic || attempt.method != Method::cholesky) throw;
    // The search judges whole factors, but a band holds few of its columns at a time.
    return solver(Ordering::rcm).log_determinant();
  }
}

}  // namespace

Solution solve_and_check(Runtime& runtime, const Problem& problem, const MatrixFlags& flags, Index tile,
                         bool show_progress) {
  for (Attempt attempt = first_attempt(problem, flags);;) {
    try {
      return (problem.complex() ? solve_in<Complex> : solve_in<double>)(runtime, problem, flags, attempt,
                                                                        tile, show_progress);
    } catch (const NumericalFailure& failure) {
      if (attempt.zero_pivot) throw Singular(*attempt.zero_pivot);
      const std::optional<Attempt> next = next_attempt(attempt, flags, failure);
      if (!next && attempt.method != flags.method && is_iterative(attempt.method))
        throw NumericalFailure(
            fmt::format("{} ({} was taken {})", failure.what(), name_of(attempt), attempt.reason));
      if (!next) throw;
      attempt = *next;
    } catch (const OutOfResources& shortage) {
      if (const std::optional<Attempt> next = attempt_in_less_memory(attempt, problem, flags, shortage)) {
        attempt = *next;
        continue;
      }
      if (attempt.method == Method::cholesky || attempt.method == Method::ldl) throw;
      throw OutOfResources(
          fmt::format("{}; that is for {}, {}", shortage.what(), name_of(attempt), attempt.reason));
    }
  }
}

}  // namespace tegula::detail
