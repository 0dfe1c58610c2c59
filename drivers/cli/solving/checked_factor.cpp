#include "drivers/cli/solving/checked_factor.hpp"

#include "drivers/cli/solving/file_residual.hpp"
#include "solvers/checked/host_vectors.hpp"

namespace tegula::detail {
namespace {

// The backward error of an answer that was not refined. Past this, the factor's entries have grown.
constexpr double largest_error_of_stable_factor = 1e-12;

}  // namespace

template <class T>
CheckedFactor<T>::CheckedFactor(Factor<T> factor, const Stopwatch& watch, const GivenMatrix<T>& a,
                                const Problem& problem, const MatrixFlags& flags, Solution& solution)
    : factor_(std::move(factor)), a_(a), problem_(problem), flags_(flags), solution_(solution) {
  solution_.determinant = factor_.determinant();
  solution_.seconds = watch.seconds();
  solution_.half_updates = factor_.half_updates;
  scaled_.emplace(a_.judge(), weights());
}

template <class T>
Equilibration CheckedFactor<T>::weights() const {
  if (factor_.weights) return *factor_.weights;
  const auto is_positive = [](double weight) { return weight > 0 && std::isfinite(weight); };
  if (attempt_.method == Method::cholesky) {
    // A factor in low precision may have yet to find a zero there.
    Equilibration weights = unit_diagonal_weights(problem_.a);
    if (std::ranges::all_of(weights.rows, is_positive)) return weights;
  }
  return equilibration_by<T>(a_.judge().row_norms, a_.order(), a_.order());
}

template <class T>
std::optional<Refinement> CheckedFactor<T>::apply(std::vector<T>& vectors, Op op) const {
  TileMatrix<T> view = a_.view_of(vectors);
  return factor_.solve(view, op);
}

template <class T>
HostSolve<T> CheckedFactor<T>::host_solve() const {
  return [this](std::vector<T>& columns, Op op) { apply(columns, op); };
}

// Refinement corrects an answer from a factor that has grown, but not its determinant or condition. The
// user's right-hand side may hide the growth, so this takes a random answer.
template <class T>
void CheckedFactor<T>::check_stability() {
  if (attempt_.method == Method::cholesky || factor_.exact() == nullptr) return;
  const std::vector<T> b = scaled_->given().residual(scaled_->random_answer(), a_.vectors(1));
  std::vector<T> x = b;
  {
    TileMatrix<T> view = a_.view_of(x);
    as_factor(*factor_.exact()).solve(view, Op::none);
  }
  const double error = factor_error_ = scaled_->backward_errors(x, scaled_->given().residual(x, b), b).scaled;
  if (error <= largest_error_of_stable_factor) return;
  if (std::isnan(error)) throw_for_backward_error(error);
  const std::string finding =
      fmt::format("the factor is unstable, with a backward error of {:.1e} before refinement", error);
  const bool has_better = attempt_.pivoting == Pivoting::partial && !attempt_.randomly_scaled;
  if (has_better || flags_.goal == Goal::log_determinant || error > largest_backward_error_in_single)
    throw NumericalFailure(finding);
  // Only a user who asked for no pivoting gets a determinant that may be off.
  if (attempt_.pivoting == Pivoting::none && !attempt_.saves_memory) {
    solution_.warnings.push_back(finding +
                                 ", so the determinant and rcond are less accurate than the answer");
  } else {
    solution_.determinant.reset();
  }
}

// Even a Cholesky factor may need this, since the upper triangle can differ by rounding.
template <class T>
Refined<T> CheckedFactor<T>::refine(const std::vector<T>& b, std::vector<T>& x) {
  Refined<T> refined;
  try {
    refined = refine_on_host(*scaled_, host_solve(), b, x,
                             is_single_ ? largest_backward_error_in_single : largest_backward_error);
  } catch (const NumericalFailure& failure) {
    if (!is_single_) throw;
    throw NumericalFailure(
        fmt::format("{}; that is in single precision, so try --precision mixed", failure.what()));
  }
  solution_.refinement_steps = std::max(solution_.refinement_steps, refined.steps);
  solution_.backward_error = std::max(solution_.backward_error, refined.errors.given);
  return refined;
}

template <class T>
void CheckedFactor<T>::doubt(const std::string& finding, bool may_be_the_factors) {
  // Another factor may meet a zero pivot, where this one gives the answer that the user allowed.
  const bool tries_another =
      !is_single_ && !(flags_.allow_singular && attempt_.pivoting == Pivoting::partial);
  if (tries_another && verdict_.better_weights && !attempt_.weights && !attempt_.saves_memory)
    throw BadlyScaled(finding, *verdict_.better_weights);
  if (tries_another && may_be_the_factors && attempt_.method != Method::cholesky && !attempt_.randomly_scaled)
    throw NumericalFailure(finding);
  if (attempt_.zero_pivot) throw Singular(*attempt_.zero_pivot);
  report_singular(finding, flags_, solution_);
}

// Rounding can leave a singular matrix with pivots that are not zero.
template <class T>
double CheckedFactor<T>::check_condition(const ErrorBound* bound) {
  const Index n = a_.order();
  solution_.rcond = 1;
  if (n == 0) return 0;
  const double one_norm = scaled_->given_one_norm();
  std::vector<WeightedInverse> inverses{WeightedInverse::relative_to(std::isinf(one_norm) ? 1 : one_norm, n),
                                        scaled_inverse(*scaled_)};
  if (bound != nullptr) inverses.push_back(bound->inverse);
  const std::vector<double> norms = estimate_norms(inverses, host_solve());
  solution_.rcond = std::isinf(one_norm) ? std::nullopt : std::optional(1 / std::max(1.0, norms[0]));

  const double largest = is_single_ ? largest_condition<Single<T>> : largest_condition<T>;
  verdict_ = judge_condition(*scaled_, host_solve(), scaled_->one_norm() * norms[1],
                             {largest, factor_error_, attempt_.method == Method::cholesky});
  if (verdict_.kind == Verdict::Kind::nonsingular) return bound == nullptr ? 0 : bound->factor * norms[2];
  doubt(describe_singularity(verdict_.scaled_condition, largest),
        verdict_.kind == Verdict::Kind::doubtful || factor_error_ > largest_error_of_stable_factor);
  return HUGE_VAL;
}

template <class T>
void CheckedFactor<T>::check() {
  check_stability();
  check_condition(nullptr);
}

template <class T>
std::vector<T> CheckedFactor<T>::solve(const std::vector<T>& b, double& seconds) {
  std::vector<T> x = b;
  const Stopwatch watch;
  apply(x);
  seconds += watch.seconds();
  refine(b, x);
  return x;
}

// An answer in single precision is to stay as it is, and any other takes what the measuring gains.
template <class T>
double CheckedFactor<T>::measure_error(const std::vector<T>& b, std::vector<T>& x) {
  std::vector<T> better = x;
  const double left = refine_and_measure<T>(
      *scaled_, std::bind_front(&GivenMatrix<T>::wide_residual, &a_), host_solve(), b, better,
      is_single_ ? 4 * std::numeric_limits<double>::epsilon() : std::numeric_limits<long double>::epsilon());
  if (is_single_) return left + error_against(x, std::move(better), a_.order());
  if (digits_for(left) == 0) return left;
  x = std::move(better);
  const std::vector<T> r = a_.wide_residual(x, b);
  solution_.backward_error = scaled_->backward_errors(x, r, b).given;
  solution_.residual = worst_residual(r, a_.order(), b, a_.order());
  return left;
}

template <class T>
std::vector<T> CheckedFactor<T>::answer_to(std::vector<T> b) {
  const Index n = a_.order();
  const std::vector<int> exponents = scaled_->exponents_for(b);
  scale_columns(b, exponents);
  std::vector<T> x = b;
  const Stopwatch watch;
  solution_.mixed = apply(x);
  solution_.seconds += watch.seconds();
  solution_.determinant = factor_.determinant();
  const bool was_exact = solution_.determinant.has_value();
  if (solution_.mixed && was_exact) solution_.choice.bytes *= 2;
  check_stability();
  const Refined<T> refined = refine(b, x);
  solution_.residual = worst_residual(refined.residual, n, b, n);

  const ErrorBound bound = error_bound(*scaled_, x, refined.residual, b);
  double error = check_condition(&bound);
  const bool is_singular = verdict_.kind != Verdict::Kind::nonsingular;
  // The estimate is blind to the rows that single precision's range has lost.
  const bool has_bound = !is_single_ || refined.errors.by_rows <= largest_backward_error_in_single;
  if (!is_singular && (digits_for(error) == 0 || !has_bound)) error = measure_error(b, x);
  solution_.check_fell_back = !was_exact && factor_.exact() != nullptr;

  const double lost = unscale_answers(x, exponents);
  if (digits_for(lost) == 0) throw_for_range();
  // Without a right-hand side the user expects ones, of which rounding may have left no trace in A times
  // them.
  if (!problem_.b) error = std::max(error, error_against(x, std::vector<T>(n, 1), n));
  solution_.digits = digits_for(joined(Join::maximum, error, lost));
  if (!is_singular && solution_.digits == 0)
    doubt("x is so sensitive to rounding that no digit of it can be trusted", false);
  return x;
}

template class CheckedFactor<double>;
template class CheckedFactor<Complex>;

}  // namespace tegula::detail
