#include "tegula/solvers/refinement.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <span>

#include "tegula/solvers/multiplication.hpp"
#include "tegula/solvers/vectors.hpp"

namespace tegula::detail {
namespace {

// If the next step gains as much as the last.
double next_error(const std::vector<double>& errors) {
  return errors.back() / (errors.size() > 1 ? errors.rbegin()[1] : 1) * errors.back();
}

}  // namespace

double refinement_tolerance(Index n) {
  constexpr double roundoff = 0x1p-53;
  return std::clamp(std::sqrt(static_cast<double>(n)) * roundoff, 4 * roundoff, largest_backward_error);
}

// CG's errors are not monotone, and the first step's gain says little, so the best of the later half is set
// against the best of the earlier half.
bool is_promising(const std::vector<double>& errors, double tolerance, double budget) {
  const auto fewest_to_judge = static_cast<std::size_t>(std::max(6.0, budget / 8));
  if (!std::isfinite(errors.back()) || static_cast<double>(errors.size()) > 2 * budget) return false;
  if (errors.size() < fewest_to_judge) return true;
  const std::size_t later = errors.size() / 2;
  const double best = std::ranges::min(errors);
  const double gain = std::log(std::ranges::min(std::span(errors).first(errors.size() - later)) / best);
  return gain / static_cast<double>(later) * budget >= std::log(best / tolerance);
}

template <class T>
Refiner<T>::Refiner(Tiles<T> a, Future<double>& a_norm, const Scaling<T>& scaling, Tiles<T> b)
    : a_(std::move(a)),
      a_norm_(a_norm),
      scaling_(scaling),
      b_(std::move(b)),
      scales_(scalars_for(b_)),
      b_norms_(scalars_for(b_)),
      largest_root_(scalars_for(scaling.roots)) {
  measure(Join::maximum, nullptr, scaling.roots, largest_root_);
  measure(Join::maximum, nullptr, b_, b_norms_);
  measure(Join::maximum, &scaling.inverse_roots, b_, scales_);
  combine<T>({1, nullptr, &scales_}, b_, {0}, scaled_r_);
  combine<T>({0}, b_, {0}, scaled_x_);
}

template <class T>
bool Refiner<T>::has_finite_sides() {
  return std::ranges::all_of(values_of(b_norms_), [](double norm) { return std::isfinite(norm); });
}

template <class T>
void Refiner<T>::solve_by(const Operator<T>& solve) {
  combine<T>({1, nullptr, &scales_}, b_, {0}, scaled_r_);
  solve(scaled_r_, scaled_x_);
  combine<T>({1, &scales_}, scaled_x_, {0}, x_);
}

// The backward error of the system with a unit diagonal, by the recurrence's residual. That bounds the given
// system's, and makes the small entries of a badly scaled x as good as a direct solve leaves them.
template <class T>
Future<double> Refiner<T>::estimate(std::optional<Tiles<T>> curvatures) {
  const Tiles<T> of_x = scalars_for(b_);
  const Tiles<T> of_r = scalars_for(b_);
  measure(Join::maximum, &scaling_.roots, scaled_x_, of_x);
  measure(Join::maximum, &scaling_.inverse_roots, scaled_r_, of_r);
  return Future<double>([this, of_x, of_r, curvatures = std::move(curvatures)] {
    if (!scaled_a_norm_) {
      const double root = values_of(largest_root_)[0];
      scaled_a_norm_ = a_norm_.get() / root / root;
    }
    if (curvatures && std::ranges::min(values_of(*curvatures)) < 0) {
      indefinite_ = true;
      return std::numeric_limits<double>::quiet_NaN();
    }
    const std::vector<double> x_norms = values_of(of_x);
    return worst_backward_error(*scaled_a_norm_, values_of(of_r), x_norms,
                                std::vector<double>(x_norms.size()));
  });
}

template <class T>
bool Refiner<T>::converges(const Stepper<T>& step, double tolerance, double budget) {
  std::vector<double> errors;
  std::deque<Future<double>> pending;
  do {
    // The workers would idle while we look at a step, so the next is submitted first if it is likely to be
    // needed.
    const bool far = errors.empty() || next_error(errors) > 10 * tolerance;
    while (pending.size() < (far ? 2 : 1)) pending.push_back(estimate(step()));
    errors.push_back(pending.front().get());
    pending.pop_front();
  } while (!(errors.back() <= tolerance) && is_promising(errors, tolerance, budget));
  steps_ += static_cast<int>(errors.size() + pending.size());
  return errors.back() <= tolerance;
}

template <class T>
double Refiner<T>::check() {
  combine<T>({1}, b_, {0}, r_);
  submit_multiply<T>(-1, a_, x_, 1, r_);
  const Tiles<T> of_x = scalars_for(b_);
  const Tiles<T> of_r = scalars_for(b_);
  measure(Join::maximum, nullptr, x_, of_x);
  measure(Join::maximum, nullptr, r_, of_r);
  combine<T>({1, nullptr, &scales_}, r_, {0}, scaled_r_);
  const std::vector<double> b_norms = values_of(b_norms_);
  const std::vector<double> x_norms = values_of(of_x);
  const std::vector<double> r_norms = values_of(of_r);
  error_ = worst_backward_error(a_norm_.get(), r_norms, x_norms, b_norms);
  if (std::isnan(error_)) throw_for_backward_error(error_);
  return error_;
}

template <class T>
bool Refiner<T>::refine(const Method& method, const Operator<T>& precondition, double budget) {
  const double tolerance = refinement_tolerance(a_.rows().entries());
  const Operator<T> multiply = [&](const Tiles<T>& x, const Tiles<T>& y) {
    submit_multiply<T>(1, a_, x, 0, y);
  };
  // Each pass starts from the true residual, from which the last one's recurrence had drifted.
  for (double before = 1;; before = error_) {
    if (!converges(method({multiply, precondition, scaled_x_, scaled_r_}), tolerance, budget)) return false;
    combine<T>({1, &scales_}, scaled_x_, {0}, x_);
    if (check() <= tolerance) return true;
    // What stays is the rounding of the residual itself.
    if (!(error_ < before / 2)) return error_ <= largest_backward_error;
  }
}

#define TEGULA_INSTANTIATE(T) template class Refiner<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
