#include "solvers/precision/krylov_refinement.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <span>

#include "codelets/precision/columns.hpp"
#include "solvers/checked/condition.hpp"
#include "solvers/operations/matrix_product.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula::detail {
namespace {

template <class T>
void copy_first_columns(const Tiles<T>& from, const Tiles<T>& to) {
  Flow flow(*to.context(), "vectors");
  for (const TileIndex i : to.tile_rows()) flow.submit(CopyFirstColumns<T>{}, from(i, {}), to(i, {}));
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
MatrixNorms<T>::MatrixNorms(Tiles<T> a, WeightTiles<T> scaling)
    : a_(std::move(a)),
      scaling_(std::move(scaling)),
      pending_sums_(row_norms_of<T>(a_, Join::sum, nullptr)),
      largest_of_rows_(scalars_for(scaling_.rows)),
      largest_of_columns_(largest_of_rows_),
      largest_in_c_(scalars_for(scaling_.columns)) {
  measure(Join::maximum, nullptr, scaling_.columns, largest_in_c_);
  measure(Join::maximum, nullptr, scaling_.inverse_rows, largest_of_rows_);
  if (scaling_.is_symmetric()) return;
  largest_of_columns_ = scalars_for(scaling_.columns);
  measure(Join::maximum, nullptr, scaling_.inverse_columns, largest_of_columns_);
}

template <class T>
double MatrixNorms<T>::given() {
  if (given_) return *given_;
  const RowSums sums(pending_sums_.get());
  if (!sums.weights.empty()) row_weights_ = WeightTiles<T>(a_, {sums.weights, sums.weights}).rows;
  return given_.emplace(sums.norm());
}

template <class T>
const Tiles<T>* MatrixNorms<T>::row_weights() {
  given();
  return row_weights_ ? &*row_weights_ : nullptr;
}

template <class T>
bool MatrixNorms<T>::has_uneven_columns() {
  return are_uneven({values_of(largest_in_c_)[0], 1 / values_of(largest_of_columns_)[0]});
}

template <class T>
double MatrixNorms<T>::scaled() {
  if (scaled_) return *scaled_;
  const double of_rows = values_of(largest_of_rows_)[0];
  const double of_columns = scaling_.is_symmetric() ? of_rows : values_of(largest_of_columns_)[0];
  // The scaled matrix has an entry of 1.
  return scaled_.emplace(std::max(1.0, given() / of_rows / of_columns));
}

template <class T>
void MatrixNorms<T>::measure_scaled() {
  if (!std::exchange(is_measured_, true))
    scaled_ = std::ranges::max(row_norms_of(a_, Join::sum, &scaling_).get());
}

template <class T>
Tiles<T> random_sides(const WeightTiles<T>& scaling, const Tiles<T>& like, Index columns) {
  Tiles<T> sides = zeros_cut_as(like, like.rows(), Partition::uniform(columns, columns));
  combine<T>({1}, random_like(sides), {0}, sides, &scaling.inverse_rows);
  return sides;
}

template <class T>
Refiner<T>::Refiner(MatrixNorms<T>& norms, const Tiles<T>& b, Probe probe)
    : norms_(norms),
      probe_(probe),
      own_columns_(b.columns().entries()),
      b_(probe == Probe::added ? random_sides(scaling_, b, own_columns_ + 1) : b) {
  if (probe == Probe::added) copy_first_columns(b, b_);
  if (probe == Probe::none) closeness_.deny();
  measure(Join::maximum, nullptr, b_, b_norms_);
  measure(Join::maximum, &scaling_.rows, b_, scales_);
  combine<T>({1, nullptr, &scales_}, b_, {0}, scaled_r_);
  combine<T>({0}, b_, {0}, scaled_x_);
  measure(Join::hypotenuse, &scaling_.rows, scaled_r_, b_lengths_);
}

template <class T>
std::vector<double> Refiner<T>::own_values(const Tiles<T>& scalars) const {
  std::vector<double> values = values_of(scalars);
  values.resize(own_columns_);
  return values;
}

template <class T>
bool Refiner<T>::has_finite_sides() {
  return std::ranges::all_of(own_values(b_norms_), [](double norm) { return std::isfinite(norm); });
}

template <class T>
void Refiner<T>::solve_by(const Operator<T>& solve) {
  combine<T>({1, nullptr, &scales_}, b_, {0}, scaled_r_);
  solve(scaled_r_, scaled_x_);
  combine<T>({1, &scales_}, scaled_x_, {0}, x_);
}

template <class T>
std::function<BackwardErrors()> Refiner<T>::measure_errors(bool as_given) {
  const auto largest = [&](const Tiles<T>* weights, const Tiles<T>& vectors) {
    Tiles<T> result = scalars_for(b_);
    measure(Join::maximum, weights, vectors, result);
    return result;
  };
  const std::pair scaled{largest(&scaling_.rows, scaled_r_), largest(&scaling_.inverse_columns, scaled_x_)};
  const Tiles<T>* row_weights = norms_.row_weights();
  std::optional<Tiles<T>> of_x;
  std::optional<Tiles<T>> given;
  std::optional<Tiles<T>> by_rows;
  if (as_given || row_weights != nullptr) of_x = largest(nullptr, scaled_x_);
  if (as_given) given = largest(nullptr, scaled_r_);
  if (row_weights != nullptr) by_rows = largest(row_weights, scaled_r_);
  return [this, scaled, of_x, given, by_rows] {
    const std::vector<double> none(own_columns_);
    const std::vector<double> x_norms = of_x ? own_values(*of_x) : none;
    BackwardErrors errors;
    errors.scaled =
        worst_backward_error(norms_.scaled(), own_values(scaled.first), own_values(scaled.second), none);
    if (by_rows) errors.by_rows = worst_backward_error(1, own_values(*by_rows), x_norms, none);
    if (!given) return errors;
    std::vector<double> b_norms = own_values(b_norms_);
    std::ranges::transform(b_norms, own_values(scales_), b_norms.begin(),
                           [](double norm, double scale) { return norm == 0 ? 0 : norm / scale; });
    errors.given = worst_backward_error(norms_.given(), own_values(*given), x_norms, b_norms);
    return errors;
  };
}

template <class T>
void Refiner<T>::watch(const Step<T>& step) {
  if (!step.descents || !step.curvatures) return closeness_.deny();
  if (closeness_.holds()) closeness_.take(values_of(*step.descents), values_of(*step.curvatures));
}

// By the recurrence's residual. The scaled system's backward error bounds the given one's, and makes the
// small entries of a badly scaled x as good as a direct solve leaves them.
template <class T>
bool Refiner<T>::converges(const Stepper<T>& step, double tolerance, double budget) {
  std::vector<double> errors;
  std::deque<std::pair<Step<T>, std::function<BackwardErrors()>>> pending;
  do {
    while (pending.size() < steps_in_flight(errors, tolerance)) {
      const Step<T> next = step();
      next.move_x();
      pending.emplace_back(next, measure_errors(false));
    }
    const auto& [taken, measured] = pending.front();
    indefinite_ = taken.curvatures && std::ranges::min(own_values(*taken.curvatures)) < 0;
    watch(taken);
    errors.push_back(indefinite_ ? NAN : measured().worst());
    pending.pop_front();
  } while (!(errors.back() <= tolerance) && is_promising(errors, tolerance, budget));
  for (const auto& [taken, measured] : pending) watch(taken);
  steps_ += static_cast<int>(errors.size() + pending.size());
  return errors.back() <= tolerance;
}

// It scales the answer itself once more, as that may have underflowed.
template <class T>
double Refiner<T>::check() {
  combine<T>({1, nullptr, &scales_}, x_, {0}, scaled_x_);
  combine<T>({1, nullptr, &scales_}, b_, {0}, scaled_r_);
  submit_multiply<T>(-1, a_, scaled_x_, 1, scaled_r_);
  const std::function<BackwardErrors()> measured = measure_errors(true);
  errors_ = measured();
  if (errors_.scaled > largest_backward_error) {
    norms_.measure_scaled();
    errors_ = measured();
  }
  if (std::isnan(errors_.worst())) throw_for_backward_error(NAN);
  return errors_.worst();
}

template <class T>
Stepper<T> Refiner<T>::start(const Method& method, const Operator<T>& precondition) {
  closeness_.restart();
  const auto multiply = [this](const Tiles<T>& x, const Tiles<T>& y) { submit_multiply<T>(1, a_, x, 0, y); };
  return method({multiply, precondition, scaled_x_, scaled_r_}, scaling_);
}

template <class T>
bool Refiner<T>::refine(const Method& method, const Operator<T>& precondition, double budget) {
  const double tolerance = refinement_tolerance(a_.rows().entries());
  // Each pass starts from the true residual, from which the last one's recurrence had drifted.
  for (double before = 1;; before = errors_.worst()) {
    if (!converges(start(method, precondition), tolerance, budget)) return false;
    combine<T>({1, &scales_}, scaled_x_, {0}, x_);
    const double worst = check();
    if (errors_.given <= tolerance && worst <= largest_backward_error) return true;
    // What stays is the rounding of the residual itself.
    if (!(worst < before / 2)) return worst <= largest_backward_error;
  }
}

template <class T>
double Refiner<T>::relative_length(const Tiles<T>& weights, const Tiles<T>& vectors) const {
  const Tiles<T> lengths = scalars_for(vectors);
  measure(Join::hypotenuse, &weights, vectors, lengths);
  const std::vector<double> now = values_of(lengths);
  const std::vector<double> of_b = values_of(b_lengths_);
  return probe_ == Probe::added ? now.back() / of_b.back() : worst_ratio(now, of_b);
}

template <class T>
double Refiner<T>::loose_tolerance() const {
  return probe_ == Probe::none ? 0.02 : probe_tolerance(a_.rows().entries());
}

// The residual keeps the part along a null vector, unless x grows to about 1 / ε.
template <class T>
bool Refiner<T>::has_moderate_answer() const {
  constexpr double largest_growth = 1e11;
  // A random vector has only this share of its length along a null vector.
  const double share = probe_ == Probe::none ? 1 : 1 / std::sqrt(static_cast<double>(a_.rows().entries()));
  return norms_.scaled() * relative_length(scaling_.inverse_columns, scaled_x_) <= share * largest_growth;
}

template <class T>
bool Refiner<T>::has_approximated() const {
  return relative_length(scaling_.rows, scaled_r_) <= loose_tolerance() && has_moderate_answer();
}

template <class T>
bool Refiner<T>::approximate(const Method& method, const Operator<T>& precondition, double budget) {
  const double tolerance = loose_tolerance();
  const Stepper<T> step = start(method, precondition);
  std::vector<double> residuals;
  do {
    const Step<T> next = step();
    next.move_x();
    residuals.push_back(relative_length(scaling_.rows, scaled_r_));
    watch(next);
  } while (!(residuals.back() <= tolerance) && is_promising(residuals, tolerance, budget));
  combine<T>({1, &scales_}, scaled_x_, {0}, x_);
  return residuals.back() <= tolerance && has_moderate_answer();
}

template <class T>
void Refiner<T>::copy_answer_to(const Tiles<T>& x) const {
  probe_ == Probe::added ? copy_first_columns(x_, x) : combine<T>({1}, x_, {0}, x);
}

#define TEGULA_INSTANTIATE(T)                                                    \
  template Tiles<T> random_sides(const WeightTiles<T>&, const Tiles<T>&, Index); \
  template class MatrixNorms<T>;                                                 \
  template class Refiner<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
