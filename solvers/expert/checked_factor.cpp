#include "solvers/expert/checked_factor.hpp"

#include "solvers/checked/host_vectors.hpp"
#include "solvers/expert/pivoted_factor.hpp"

namespace tegula::detail {
namespace {

// Of an answer that was not refined. Past the first the factor's entries have grown, and past the second
// refinement cannot be relied on.
template <class T>
constexpr double largest_error_of_stable_factor = DoubleScalar<T> ? 1e-12 : 1e-4;
template <class T>
constexpr double largest_error_of_useful_factor = DoubleScalar<T> ? 1e-5 : 1e-2;

// Entries often grow somewhat in fronts, whose rows cannot be exchanged. There it counts what that does to
// log |det A|.
template <class T>
constexpr double largest_error_of_logarithm = DoubleScalar<T> ? 1e-6 : 1e-3;

// For a factor of A + E that is the trace of A⁻¹ E. Its terms have no common sign, so it is about as large as
// the Frobenius norm, which the error in a random answer shows.
template <class T>
double error_of_logarithm(const ScaledMatrix<T>& a, std::vector<T> found, const std::vector<T>& opposite) {
  const Index n = a.given().order;
  std::ranges::transform(found, opposite, found.begin(), std::plus{});
  const std::vector<double> weights = reciprocals(a.weights().columns);
  return std::sqrt(static_cast<double>(n)) * column_norms(Join::hypotenuse, found, n, weights)[0] /
         column_norms(Join::hypotenuse, opposite, n, weights)[0];
}

constexpr const char* poor_weights = "other weights condition the matrix far better";

std::size_t place_of(Op op) { return op == Op::none ? 0 : 1; }

}  // namespace

template <class T>
CheckedFactor<T>::CheckedFactor(std::unique_ptr<Factor<T>> factor, const GivenMatrix<T>& a,
                                const Setting& setting)
    : factor_(std::move(factor)), a_(a), setting_(setting) {}

template <class T>
Equilibration CheckedFactor<T>::weights() const {
  if (const Equilibration* own = factor_->weights()) return *own;
  const auto is_positive = [](double weight) { return weight > 0 && std::isfinite(weight); };
  if (attempt_.method == Method::cholesky) {
    // A factor in low precision may have yet to find a zero there.
    Equilibration weights = a_.unit_diagonal_weights();
    if (std::ranges::all_of(weights.rows, is_positive)) return weights;
  }
  return equilibration_by<T>(a_.judge(false).row_norms, a_.order(), a_.order());
}

template <class T>
const ScaledMatrix<T>& CheckedFactor<T>::scaled(Op op) {
  std::optional<ScaledMatrix<T>>& known = scaled_.at(place_of(op));
  if (known) return *known;
  const HostMatrix<T> judge = a_.judge(attempt_.symmetry == Op::adjoint, op);
  if (op == Op::none) return known.emplace(judge, weights());
  return known.emplace(judge, Equilibration{scaled().weights().columns, scaled().weights().rows});
}

template <class T>
HostSolve<T> CheckedFactor<T>::host_solve(Op op, bool roughly) const {
  return [this, op, roughly](std::vector<T>& columns, Op further) {
    const Op both = op == further ? Op::none : Op::adjoint;
    roughly ? factor_->solve_roughly(columns, both) : factor_->solve(columns, both);
  };
}

template <class T>
bool CheckedFactor<T>::is_stable() const {
  return factor_error_ <= largest_error_of_stable_factor<T>;
}

template <class T>
void CheckedFactor<T>::take_exact_factor() {
  Factor<T>* exact = factor_->exact();
  if (exact == nullptr || std::exchange(has_exact_factor_, true)) return;
  if (const std::optional<Determinant> determinant = exact->determinant()) {
    report_.log_determinant = determinant->logarithm;
    report_.sign = determinant->sign;
    report_.arithmetic = determinant->arithmetic;
  }
  if (attempt_.precision == Precision::mixed) report_.bytes *= 2;
  // What a factor in low precision has shown of A is in doubt again.
  verdict_.reset();
  if (attempt_.method != Method::cholesky) check_stability(*exact);
}

// Refinement corrects an answer from a factor that has grown, but not its determinant or condition. The
// user's right-hand side may hide the growth, so this takes a random answer.
template <class T>
void CheckedFactor<T>::check_stability(Factor<T>& exact) {
  const ScaledMatrix<T>& a = scaled();
  const std::vector<T> opposite = a.random_answer();
  const std::vector<T> b = a.given().residual(opposite, std::vector<T>(a_.order()));
  std::vector<T> x = b;
  exact.solve(x, Op::none);
  const double error = factor_error_ = a.backward_errors(x, a.given().residual(x, b), b).scaled;
  const double in_logarithm = attempt_.in_fronts ? error_of_logarithm(a, x, opposite) : 0;
  if (attempt_.may_rescale_fronts() && !(in_logarithm <= largest_error_of_logarithm<T>))
    require_good_weights_for_fronts();
  // Where A is ill conditioned, even a slight growth can spoil the determinant, and larger pivots avoid it.
  const bool needs_larger_pivots = attempt_.pivoting == Pivoting::partial && !attempt_.is_strict &&
                                   in_logarithm > 0.1 && error > largest_error_of_stable_factor<T> / 10;
  if (is_stable() && !needs_larger_pivots) return;
  if (std::isnan(error)) throw_for_backward_error(error);
  if (attempt_.in_fronts && attempt_.pivoting == Pivoting::partial &&
      error <= largest_error_of_useful_factor<T> / 100 &&
      in_logarithm <= largest_error_of_logarithm<T> * (attempt_.is_strict ? 100 : 1))
    return;
  const std::string finding =
      fmt::format("the factor is unstable, with a backward error of {:.1e} before refinement", error);
  const bool has_better = attempt_.pivoting == Pivoting::partial && !attempt_.is_second_try();
  if (has_better || setting_.options().goal == Goal::log_determinant ||
      error > largest_error_of_useful_factor<T>)
    throw NumericalFailure(finding);
  // Only a user who asked for no pivoting gets a determinant that may be off.
  if (attempt_.pivoting == Pivoting::none && !attempt_.saves_memory) {
    report_.warnings.push_back(finding + ", so the determinant and rcond are less accurate than the answer");
  } else {
    report_.log_determinant.reset();
  }
}

// Even a Cholesky factor may need this, since the upper triangle can differ by rounding.
template <class T>
Refined<T> CheckedFactor<T>::refine(const std::vector<T>& b, std::vector<T>& x, Op op) {
  Refined<T> refined;
  try {
    refined = refine_on_host(
        scaled(op), host_solve(op), b, x,
        is_single_ || !DoubleScalar<T> ? largest_backward_error_in_single : largest_backward_error);
  } catch (const NumericalFailure& failure) {
    if (!is_single_) throw;
    throw NumericalFailure(fmt::format("{}; that is in single precision, so try {}", failure.what(),
                                       setting_.problem.mixed_precision()));
  }
  report_.refinement_steps = std::max(report_.refinement_steps, refined.steps);
  report_.backward_error = std::max(report_.backward_error, refined.errors.given);
  return refined;
}

template <class T>
void CheckedFactor<T>::doubt(const std::string& finding, bool may_be_the_factors) {
  // Another factor may meet a zero pivot, where this one gives the answer that the user allowed.
  const bool tries_another =
      !is_single_ && !(setting_.options().allow_singular && attempt_.pivoting == Pivoting::partial);
  // Fronts give way to a band, which takes far longer, only for more than rounding can make of a singular
  // matrix.
  if (tries_another && verdict_ && verdict_->better_weights && attempt_.may_rescale() &&
      (!attempt_.in_fronts || verdict_->scaled_condition > std::pow(largest_condition<T>, 1.5)))
    throw BadlyScaled(finding, verdict_->better_weights);
  // Only LU can scale the rows alone.
  if (tries_another && attempt_.in_fronts && attempt_.method == Method::ldl &&
      attempt_.pivoting == Pivoting::partial && attempt_.precision == Precision::full &&
      are_uneven(scaled().weights().rows))
    throw BadlyScaled(finding, std::nullopt, true);
  const bool is_last = attempt_.randomly_scaled || (attempt_.is_strict && is_stable());
  if (tries_another && may_be_the_factors && attempt_.method != Method::cholesky && !is_last)
    throw NumericalFailure(finding);
  if (attempt_.zero_pivot) throw Singular(*attempt_.zero_pivot);
  setting_.report_singular(finding);
}

// With the verdict, no matrix between A and its factor's product is singular, so both have one inertia.
template <class T>
void CheckedFactor<T>::take_inertia() {
  report_.inertia =
      attempt_.method == Method::cholesky && has_exact_factor_ ? Inertia{a_.order()} : factor_->inertia();
}

// Refinement makes up for poor weights in an answer, but not in a determinant, an inertia or an inverse.
template <class T>
void CheckedFactor<T>::require_good_weights_for_fronts() {
  constexpr double gain_worth_a_factor = 30;
  const ScaledMatrix<T>& a = scaled();
  // In single precision even a mild scaling can cost most digits.
  if (DoubleScalar<T> && !are_uneven(a.weights().rows) && !are_uneven(a.weights().columns)) return;
  std::vector<ScaledMatrix<T>> all{a};
  const auto& list = dynamic_cast<const SparseMatrix<T>&>(a_);
  for (const Balancing start : {Balancing::as_given, Balancing::from_least_squares})
    all.push_back(a.with(balanced_weights(list, attempt_.symmetry != Op::none, start)));
  std::vector<WeightedInverse> inverses;
  std::ranges::transform(all, std::back_inserter(inverses), scaled_inverse<T>);
  std::vector<double> conditions = estimate_norms(inverses, host_solve(Op::none));
  for (std::size_t k = 0; k < all.size(); ++k) conditions[k] *= all[k].one_norm();
  const auto best = std::min_element(conditions.begin() + 1, conditions.end());
  // A factor that is singular under its own weights shows little of the others.
  if (conditions[0] <= largest_condition<T>
          ? gain_worth_a_factor * *best < conditions[0]
          : *best <= largest_condition<T> || !setting_.options().allow_singular)
    throw BadlyScaled(poor_weights, all[best - conditions.begin()].weights(), true);
}

// Rounding can leave a singular matrix with pivots that are not zero.
template <class T>
double CheckedFactor<T>::check_condition(const ErrorBound* bound) {
  const Index n = a_.order();
  report_.rcond = 1;
  if (n == 0) {
    verdict_.emplace();
    take_inertia();
    return 0;
  }
  const ScaledMatrix<T>& a = scaled();
  const double one_norm = a.given_one_norm();
  std::vector<WeightedInverse> inverses{WeightedInverse::relative_to(std::isinf(one_norm) ? 1 : one_norm, n),
                                        scaled_inverse(a)};
  if (bound != nullptr) inverses.push_back(bound->inverse);
  const std::vector<double> norms = estimate_norms(inverses, host_solve(Op::none, true));
  if (!has_exact_factor_ && factor_->exact() != nullptr) {
    report_.check_fell_back = true;
    take_exact_factor();
    return check_condition(bound);
  }
  report_.rcond = std::isinf(one_norm) ? std::nullopt : std::optional(1 / std::max(1.0, norms[0]));

  const double largest = is_single_ ? largest_condition<Single<T>> : largest_condition<T>;
  // The correction for replaced pivots has rounding errors of its own, which a consistent system does not
  // show.
  const double distance = report_.replaced_pivots > 0 ? 1 : factor_error_;
  // Poor weights lead to poor pivots. Refinement makes up for those in an answer, but not in a determinant.
  constexpr double gain_worth_a_factor = 1e3;
  const bool may_have_poor_pivots = attempt_.method == Method::lu && attempt_.pivoting == Pivoting::partial &&
                                    attempt_.precision == Precision::full && !attempt_.in_fronts &&
                                    !attempt_.randomly_scaled && attempt_.may_rescale() &&
                                    are_uneven(a.weights().columns);
  const double condition = a.one_norm() * norms[1];
  const Verdict& verdict =
      verdict_.emplace(judge_condition(a, host_solve(Op::none), condition,
                                       {largest, distance, attempt_.method == Method::cholesky,
                                        may_have_poor_pivots ? std::sqrt(largest) : HUGE_VAL}));
  if (may_have_poor_pivots && verdict.kind == Verdict::Kind::nonsingular && verdict.better_weights &&
      gain_worth_a_factor * verdict.scaled_condition < condition)
    throw BadlyScaled(poor_weights, verdict.better_weights);
  if (verdict.kind != Verdict::Kind::nonsingular)
    doubt(describe_singularity(verdict.scaled_condition, largest),
          verdict.kind == Verdict::Kind::doubtful || !is_stable());
  if (verdict.kind == Verdict::Kind::nonsingular) take_inertia();
  return norms.back();
}

template <class T>
void CheckedFactor<T>::check() {
  take_exact_factor();
  if (!verdict_) check_condition(nullptr);
}

template <class T>
std::vector<T> CheckedFactor<T>::solve(const std::vector<T>& b, StageClock::Stage stage) {
  std::vector<T> x = b;
  setting_.clock.during(stage, [&] {
    if (stage == &StageSeconds::checks) return factor_->solve(x, Op::none);
    setting_.timed(stage, [&] { factor_->solve(x, Op::none); });
  });
  refine(b, x, Op::none);
  return x;
}

// An estimate takes some five solves, so the last one serves while that costs at most two digits.
template <class T>
double CheckedFactor<T>::estimate_error(const ErrorBound& bound, Op op) {
  constexpr double most_slack = 100;
  std::optional<Estimated>& last = estimated_.at(place_of(op));
  std::optional<double> norm;
  if (!verdict_) {
    const double found = check_condition(op == Op::none ? &bound : nullptr);
    if (op == Op::none) norm = found;
  }
  if (verdict_.value_or(Verdict{}).kind != Verdict::Kind::nonsingular) return HUGE_VAL;
  if (a_.order() == 0) return 0;
  if (!norm && last) {
    const double error = bound.factor * last->norm * largest_ratio(bound.inverse, last->inverse, most_slack);
    if (digits_for(error) > 0) return error;
  }
  if (!norm) norm = estimate_norms({bound.inverse}, host_solve(op, true))[0];
  last = {bound.inverse, *norm};
  return bound.factor * *norm;
}

// An answer in single precision is to stay as it is, and any other takes what the measuring gains.
template <class T>
double CheckedFactor<T>::measure_error(const std::vector<T>& b, std::vector<T>& x, Op op) {
  const HostResidual<T> wide_residual = [&](const std::vector<T>& answer, std::vector<T> sides) {
    return a_.wide_residual(answer, std::move(sides), op);
  };
  std::vector<T> better = x;
  const double left =
      refine_and_measure<T>(scaled(op), wide_residual, host_solve(op), b, better,
                            is_single_ || !DoubleScalar<T> ? 4 * std::numeric_limits<double>::epsilon()
                                                           : std::numeric_limits<long double>::epsilon());
  if (is_single_) return left + error_against(x, std::move(better), a_.order());
  if (digits_for(left) == 0) return left;
  x = std::move(better);
  const std::vector<T> r = wide_residual(x, b);
  report_.backward_error = scaled(op).backward_errors(x, r, b).given;
  report_.residual = worst_residual(r, a_.order(), b, a_.order());
  return std::max<double>(left, std::numeric_limits<Real<T>>::epsilon());
}

template <class T>
std::vector<T> CheckedFactor<T>::answer_to(const Sides<T>& sides) {
  const Index n = a_.order();
  const Op op = sides.op;
  std::vector<T> b = sides.for_matrix(scaled(op).given());
  const std::vector<int> exponents = exponents_for(scaled(op).weights(), b);
  scale_columns(b, exponents);
  std::vector<T> x = b;
  setting_.timed(&StageSeconds::solve, [&] { factor_->solve(x, op); });
  factor_->describe(report_);
  take_exact_factor();
  const Refined<T> refined = refine(b, x, op);
  report_.residual = worst_residual(refined.residual, n, b, n);

  double error = estimate_error(error_bound(scaled(op), x, refined.residual, b), op);
  const bool is_singular = verdict_.value_or(Verdict{}).kind != Verdict::Kind::nonsingular;
  // The estimate is blind to the rows that single precision's range has lost.
  const bool has_bound =
      (!is_single_ && DoubleScalar<T>) || refined.errors.by_rows <= largest_backward_error_in_single;
  if (!is_singular && (digits_for(error) == 0 || !has_bound)) error = measure_error(b, x, op);

  const double lost = unscale_answers(x, exponents);
  if (digits_for(lost) == 0) throw_for_range<T>();
  // Without a right-hand side the user expects ones, of which rounding may have left no trace in A times
  // them.
  if (sides.b == nullptr) error = std::max(error, error_against(x, std::vector<T>(n, 1), n));
  const double least = std::numeric_limits<Real<T>>::epsilon();
  report_.digits = digits_for(joined(Join::maximum, error, std::max(lost, least)));
  if (!is_singular && report_.digits == 0)
    doubt("x is so sensitive to rounding that no digit of it can be trusted",
          attempt_.in_fronts && !attempt_.is_strict);
  return x;
}

#define TEGULA_INSTANTIATE(T) template class CheckedFactor<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
