#include "solvers/expert/compressed.hpp"

#include "core/runtime/context.hpp"
#include "solvers/checked/condition.hpp"
#include "solvers/checked/forward_error.hpp"
#include "solvers/hierarchical/ulv_solver.hpp"
#include "solvers/operations/arguments.hpp"
#include "tegula/text.hpp"
#include "tiles/sources/sourced.hpp"

namespace tegula::detail {

template <class T>
Compressed<T>::Compressed(Setting setting, const KernelMatrix<T>& a)
    : Approach<T>(std::move(setting)), a_(a), context_(Internals::storage(a)->context) {}

template <class T>
Compressed<T>::~Compressed() = default;

template <class T>
void Compressed<T>::counted(StageClock::Stage stage, const std::function<void()>& work) {
  double flops = -context_->workers().executed().flops;
  setting_.timed(stage, work);
  flops += context_->workers().executed().flops;
  context_->communicator().sum({&flops, 1});
  report_.flops += flops;
  report_.compression = solver_->summary();
}

template <class T>
void Compressed<T>::give_way(const std::string& finding) const {
  if (setting_.problem.has_dense_after(setting_.attempt)) throw NumericalFailure(finding);
}

template <class T>
UlvSolver<T>& Compressed<T>::solver() {
  if (solver_) return *solver_;
  static_cast<void>(setting_.announce_steps("factoring"));
  double condition = 0;
  counted(&StageSeconds::factor, [&] {
    const Problem& problem = setting_.problem;
    solver_ = std::make_unique<UlvSolver<T>>(
        *Internals::storage(a_), problem.options.ulv.value_or(UlvOptions{}),
        problem.options.with_log_determinant,
        problem.has_dense_after(setting_.attempt) ? problem.dense_seconds : HUGE_VAL);
    condition = 1 / solver_->reciprocal_condition();
  });
  report_.convergence.emplace();
  if (!(condition <= largest_condition<T>)) {
    give_way("its factor is singular to working precision");
    setting_.report_singular(describe_singularity(condition, largest_condition<T>));
  }
  return *solver_;
}

template <class T>
void Compressed<T>::find_determinant() {
  if (!setting_.options().with_log_determinant || report_.log_determinant ||
      !report_.log_determinant_failure.empty())
    return;
  static_cast<void>(setting_.announce_steps("finding the log-determinant"));
  counted(&StageSeconds::factor, [&] {
    try {
      const Estimate found = solver_->log_determinant(setting_.options().log_determinant_tolerance);
      report_.log_determinant = found.value;
      report_.log_determinant_error = found.error;
    } catch (const NumericalFailure& failure) {
      give_way(
          "it could not find the log-determinant as closely as is wanted, in the time of a dense factor");
      report_.log_determinant_failure = failure.what();
    }
  });
}

template <class T>
void Compressed<T>::prepare() {
  solver();
  find_determinant();
}

template <class T>
std::vector<T> Compressed<T>::answer_to(const Sides<T>& sides) {
  constexpr int least_digits_beside_dense = 4;
  const Index n = a_.rows();
  const Aim aim = setting_.options().tolerance ? Aim::residual : Aim::digits;
  UlvSolver<T>& by = solver();
  std::vector<T> x;
  KernelConvergence outcome;
  // A equals its transpose.
  const auto conjugate_if_needed = [&] {
    if (sides.op == Op::adjoint) std::ranges::transform(x, x.begin(), conjugate<T>);
  };
  counted(&StageSeconds::solve, [&] {
    const IterativeOptions steps = setting_.announce_steps("solving");
    x = sides.b != nullptr ? *sides.b : Sides<T>::checked_row_sums(by.row_sums(steps, aim));
    conjugate_if_needed();
    TileMatrix<T> b = view_of_columns(context_, x, n, 0);
    outcome = by.solve(output(b), steps, aim);
  });
  conjugate_if_needed();
  report_.convergence.emplace(outcome);
  report_.residual = outcome.residual;
  report_.backward_error = outcome.backward_error;
  report_.checked_rows = outcome.checked_rows;
  if (outcome.digits) {
    // Without a right-hand side the user expects ones.
    const int digits =
        std::min(*outcome.digits, sides.b != nullptr ? *outcome.digits
                                                     : digits_for(error_against(x, std::vector<T>(n, 1), n)));
    report_.digits = digits;
    if (digits < least_digits_beside_dense)
      give_way(fmt::format("it left x with {}", format_count(digits, "digit")));
    if (digits == 0)
      setting_.report_singular("x is so sensitive to rounding that no digit of it can be trusted");
  }
  find_determinant();
  return x;
}

#define TEGULA_INSTANTIATE(T) template class Compressed<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
