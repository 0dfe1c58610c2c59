#pragma once

#include "solvers/checked/forward_error.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/expert/approach.hpp"
#include "solvers/expert/inverse_entries.hpp"
#include "solvers/expert/pivoted_factor.hpp"

namespace tegula::detail {

/// A stable factor of a nonsingular matrix that is no longer at hand.
template <class T>
class Released final : public Approach<T> {
 public:
  Released(Setting setting, std::shared_ptr<Factor<T>> factor, Equilibration weights)
      : Approach<T>(std::move(setting)), factor_(std::move(factor)), weights_(std::move(weights)) {}

  void prepare() override {}

  std::vector<T> answer_to(const Sides<T>& sides) override { return solve(*sides.b, sides.op); }

  void invert(InverseEntries<T>& entries) override {
    auto* pivoted = dynamic_cast<PivotedFactor<T>*>(factor_.get());
    if (pivoted != nullptr && entries.are_scattered() && pivoted->covers(*entries.places())) {
      entries.values() = pivoted->inverse_at(*entries.places(), true);
      if (!pivoted->context()->communicator().all(std::ranges::all_of(entries.values(), is_finite_number<T>)))
        throw_for_range<T>();
      return;
    }
    if (!factor_->has_selected_inverse(entries.places()))
      return entries.solve_for([&](const std::vector<T>& b) { return solve(b, Op::none); },
                               this->report_.entries);
    const auto [inverse, seen] = factor_->selected_inverse(true);
    if (!std::ranges::all_of(inverse.diagonal(), is_finite_number<T>)) throw_for_range<T>();
    entries.take(inverse, seen, this->report_.tile);
  }

  std::vector<T> sample(const std::vector<T>& noise, Covariance /*covariance*/) override {
    std::vector<T> x = noise;
    this->setting_.timed(&StageSeconds::solve, [&] { factor_->solve_adjoint_factor(x); });
    if (!std::ranges::all_of(x, is_finite_number<T>)) throw_for_range<T>();
    return x;
  }

 private:
  std::vector<T> solve(std::vector<T> x, Op op) {
    const std::vector<int> exponents =
        op == Op::none ? exponents_for(weights_, x) : exponents_for({weights_.columns, weights_.rows}, x);
    scale_columns(x, exponents);
    this->setting_.timed(&StageSeconds::solve, [&] { factor_->solve(x, op); });
    if (digits_for(unscale_answers(x, exponents)) == 0) throw_for_range<T>();
    return x;
  }

  std::shared_ptr<Factor<T>> factor_;
  Equilibration weights_;
};

}  // namespace tegula::detail
