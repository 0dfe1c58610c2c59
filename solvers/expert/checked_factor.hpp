#pragma once

#include <array>

#include "solvers/checked/condition.hpp"
#include "solvers/checked/forward_error.hpp"
#include "solvers/checked/host_refinement.hpp"
#include "solvers/expert/approach.hpp"
#include "solvers/expert/factor.hpp"

namespace tegula::detail {

/// A factor with the checks of it and of its answers.
template <class T>
class CheckedFactor {
 public:
  /// It refers to the matrix and the setting.
  CheckedFactor(std::unique_ptr<Factor<T>> factor, const GivenMatrix<T>& a, const Setting& setting);

  [[nodiscard]] const std::shared_ptr<Factor<T>>& factor() const { return factor_; }
  [[nodiscard]] const ScaledMatrix<T>& scaled(Op op = Op::none);
  /// Whether its answers need no refinement, as far as `check` has found.
  [[nodiscard]] bool is_stable() const;
  /// Likewise.
  [[nodiscard]] double scaled_condition() const { return verdict_ ? verdict_->scaled_condition : 1; }

  /// Throws unless the factor is stable and the matrix nonsingular.
  void check();
  /// The refined answers, after `check`. The time of the first solve goes to this stage.
  std::vector<T> solve(const std::vector<T>& b, StageClock::Stage stage);
  /// Both, and finds the digits of the answer. It throws if there are none.
  std::vector<T> answer_to(const Sides<T>& sides);

 private:
  /// The last bound whose norm was estimated.
  struct Estimated {
    WeightedInverse inverse;
    double norm = 0;
  };

  [[nodiscard]] HostSolve<T> host_solve(Op op, bool roughly = false) const;
  [[nodiscard]] Equilibration weights() const;
  /// Once there is an exact factor.
  void take_exact_factor();
  void take_inertia();
  void check_stability(Factor<T>& exact);
  Refined<T> refine(const std::vector<T>& b, std::vector<T>& x, Op op);
  /// Also gives the norm of the bound, whose estimate shares the solves.
  double check_condition(const ErrorBound* bound);
  /// Throws BadlyScaled if others would save digits.
  void require_good_weights_for_fronts();
  double estimate_error(const ErrorBound& bound, Op op);
  double measure_error(const std::vector<T>& b, std::vector<T>& x, Op op);
  void doubt(const std::string& finding, bool may_be_the_factors);

  std::shared_ptr<Factor<T>> factor_;
  const GivenMatrix<T>& a_;
  const Setting& setting_;
  Report& report_ = setting_.report;
  const Attempt& attempt_ = setting_.attempt;
  /// Whether a matrix in double has a factor in single precision, and no more.
  bool is_single_ = attempt_.precision == Precision::single;
  /// For A and for its adjoint.
  std::array<std::optional<ScaledMatrix<T>>, 2> scaled_;
  std::array<std::optional<Estimated>, 2> estimated_;
  bool has_exact_factor_ = false;
  /// The backward error of a solve that is not refined, once it has been measured.
  double factor_error_ = 0;
  std::optional<Verdict> verdict_;
};

}  // namespace tegula::detail
