#pragma once

#include "core/base/stopwatch.hpp"
#include "drivers/cli/solving/factor.hpp"
#include "drivers/cli/solving/solution.hpp"
#include "solvers/checked/condition.hpp"
#include "solvers/checked/forward_error.hpp"
#include "solvers/checked/host_refinement.hpp"

namespace tegula::detail {

/// A factor with the checks of it and of its answers, whose findings go to the solution. It refers to all
/// that it is given but the factor.
template <class T>
class CheckedFactor {
 public:
  /// It waits for a factor in double. The watch has run since that was submitted.
  CheckedFactor(Factor<T> factor, const Stopwatch& watch, const GivenMatrix<T>& a, const Problem& problem,
                const MatrixFlags& flags, Solution& solution);

  /// Throws unless the factor is stable and the matrix nonsingular.
  void check();
  /// The refined answers, after `check`. The time of their first solve is added to `seconds`.
  std::vector<T> solve(const std::vector<T>& b, double& seconds);
  /// Both, and finds the digits of the answer. It throws if there are none.
  std::vector<T> answer_to(std::vector<T> b);

 private:
  std::optional<Refinement> apply(std::vector<T>& vectors, Op op = Op::none) const;
  [[nodiscard]] HostSolve<T> host_solve() const;
  [[nodiscard]] Equilibration weights() const;
  void check_stability();
  Refined<T> refine(const std::vector<T>& b, std::vector<T>& x);
  /// Gives the bound's estimate, or infinity if the matrix is singular.
  double check_condition(const ErrorBound* bound);
  double measure_error(const std::vector<T>& b, std::vector<T>& x);
  void doubt(const std::string& finding, bool may_be_the_factors);

  Factor<T> factor_;
  const GivenMatrix<T>& a_;
  const Problem& problem_;
  const MatrixFlags& flags_;
  Solution& solution_;
  const Attempt& attempt_ = solution_.attempt;
  bool is_single_ = attempt_.precision == Precision::single;
  std::optional<ScaledMatrix<T>> scaled_;
  /// The backward error of a solve that is not refined, once it has been measured.
  double factor_error_ = 0;
  Verdict verdict_;
};

}  // namespace tegula::detail
