#include "drivers/cli/solving/factored.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "core/base/stopwatch.hpp"
#include "drivers/cli/progress.hpp"
#include "drivers/cli/solving/checked_factor.hpp"
#include "drivers/cli/solving/file_residual.hpp"
#include "drivers/cli/solving/inverse_entries.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/dense/streamed_cholesky.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

constexpr Index checked_columns = 3;
// Past this, the matrix is too near to a singular one for its inverse to have two right digits.
constexpr double largest_diagonal_difference = 1e-2;

template <class T>
class Solver {
 public:
  Solver(Runtime& runtime, const Problem& problem, const MatrixFlags& flags, const Attempt& attempt,
         std::optional<Ordering> ordering, Index tile, bool show_progress)
      : context_(*Internals::context(runtime)),
        problem_(problem),
        flags_(flags),
        attempt_(attempt),
        a_(runtime, problem, attempt, tile, flags.grid, ordering,
           attempt.precision == Precision::full ? sizeof(T) : sizeof(Single<T>)),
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
      b = checked_row_sums(a_.judge().residual(std::vector<T>(n_, -1), std::move(b)));
    }
    const ProgressLine progress = start("solving", a_.choice().flops + flops_to_solve(sides));
    try {
      solution_.answer = file_of(factored().answer_to(std::move(b)), n_, sides);
    } catch (const NumericalFailure& failure) {
      // Such a matrix has many equilibrations, and single precision has no room to spare for a poor one.
      if (attempt_.precision == Precision::single && attempt_.method == Method::lu &&
          are_uneven(equilibration_by<T>(a_.judge().row_norms, n_, n_).columns))
        throw BadlyScaled(failure.what());
      throw;
    }
    return std::move(solution_);
  }

  Solution invert(Entries wanted) {
    a_.require_room_for(checked_columns, true, wanted == Entries::all ? std::pow(n_, 2) * sizeof(T) : 0);
    InverseEntries<T> entries(context_, problem_.a, wanted);
    attempt_.method == Method::cholesky ? invert_selected(entries) : invert_by_columns(entries);
    solution_.answer = entries.as_file(problem_.symmetry == Op::adjoint);
    return std::move(solution_);
  }

  Solution log_determinant() {
    const ProgressLine progress = start("factoring", a_.choice().flops);
    attempt_.method == Method::cholesky ? stream() : factored().check();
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

  CheckedFactor<T> factored() {
    const Stopwatch watch;
    return {factor_by(attempt_, a_.matrix(), a_.judge().row_norms), watch, a_, problem_, flags_, solution_};
  }

  void stream() {
    const Stopwatch watch;
    Streamed streamed;
    try {
      streamed = stream_cholesky(a_.matrix()).get();
    } catch (const NotPositiveDefinite&) {
      if (is_semidefinite())
        report_singular(describe_singularity(HUGE_VAL, largest_condition<T>), flags_, solution_);
      throw;
    }
    solution_.determinant = {streamed.log_determinant};
    solution_.seconds = watch.seconds();
    // The scaled matrix has no entry above 1.
    if (streamed.inverse_norm * static_cast<double>(n_) <= largest_condition<T>) return;
    const Equilibration weights = unit_diagonal_weights(problem_.a);
    const double condition =
        streamed.inverse_norm * std::ranges::max(a_.judge().row_norms(Join::sum, Op::none, &weights));
    if (!(condition <= largest_condition<T>))
      report_singular(describe_singularity(condition, largest_condition<T>), flags_, solution_);
  }

  // After a bad pivot: whether a few roundings on the diagonal would remove it. LU could tell too, but it
  // keeps a long band's factor.
  bool is_semidefinite() {
    if (!a_.choice().ordering || flags_.method != Method::automatic || flags_.allow_singular) return false;
    a_.load_with_diagonal_times(1 + 16 * std::numeric_limits<double>::epsilon());
    try {
      stream_cholesky(a_.matrix()).get();
      return true;
    } catch (const NotPositiveDefinite&) {
      return false;
    }
  }

  [[nodiscard]] std::vector<T> units(const std::vector<Index>& wanted) const {
    std::vector<T> columns = a_.vectors(std::ssize(wanted));
    for (std::size_t k = 0; k < wanted.size(); ++k) columns[wanted[k] + k * n_] = 1;
    return columns;
  }

  void invert_by_columns(InverseEntries<T>& entries) {
    // Every rank holds them several times, which is to stay small beside its share of the factor.
    const auto entries_at_once =
        static_cast<Index>(std::clamp(std::min(context_.common().host_bytes / 128,
                                               a_.choice().entries / 8 / context_.communicator().size()),
                                      0x1p16, 0x1p24));
    const ProgressLine progress = start("inverting", a_.choice().flops + flops_to_solve(n_));
    CheckedFactor<T> factor = factored();
    factor.check();
    for (Index first = 0; first < n_;) {
      std::vector<Index> wanted(std::clamp<Index>(entries_at_once / n_, 1, n_ - first));
      std::iota(wanted.begin(), wanted.end(), first);
      entries.take(first, factor.solve(units(wanted), solution_.seconds));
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
    CheckedFactor<T> checked(as_factor(factor), factoring, a_, problem_, flags_, solution_);
    checked.check();
    double checking = 0;
    const std::vector<T> columns = checked.solve(units(sampled), checking);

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
  const MatrixFlags& flags_;
  const Attempt& attempt_;
  GivenMatrix<T> a_;
  Index n_;
  bool show_progress_;
  Solution solution_;
};

}  // namespace

template <class T>
Solution factor_and_check(Runtime& runtime, const Problem& problem, const MatrixFlags& flags,
                          const Attempt& attempt, std::optional<Ordering> ordering, Index tile,
                          bool show_progress) {
  Solver<T> solver(runtime, problem, flags, attempt, ordering, tile, show_progress);
  if (flags.goal == Goal::solve) return solver.solve();
  return flags.goal == Goal::inverse ? solver.invert(flags.entries) : solver.log_determinant();
}

#define TEGULA_INSTANTIATE(T)                                                                         \
  template Solution factor_and_check<T>(Runtime&, const Problem&, const MatrixFlags&, const Attempt&, \
                                        std::optional<Ordering>, Index, bool);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
