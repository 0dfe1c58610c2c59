// Entries of the inverse by a direct method, and their checks.

#include <fmt/format.h>

#include "core/tuning/rates.hpp"
#include "solvers/expert/factored.hpp"
#include "solvers/expert/inverse_entries.hpp"
#include "solvers/expert/pivoted_factor.hpp"

namespace tegula::detail {
namespace {

// Past this, the matrix is too near to a singular one for its inverse to have two right digits.
constexpr double largest_diagonal_difference = 1e-2;
template <class T>
constexpr double half_digits = DoubleScalar<T> ? 1.5e-8 : 3.5e-4;
// Of the error that a factor's growth could cause. Single precision has ordinary factors with more than half
// its digits at risk.
template <class T>
constexpr double largest_risk = DoubleScalar<T> ? half_digits<T> : 3e-3;
// What a refined solve takes beside its flops, which are few if the factor is very sparse.
constexpr double solve_seconds_per_row = 6e-8;

template <class T>
[[noreturn]] void refuse_overflow() {
  throw NumericalFailure(fmt::format("the inverse overflows {} precision; scale the matrix",
                                     DoubleScalar<T> ? "double" : "single"));
}

[[noreturn]] void refuse_disagreement(const char* part) {
  throw NumericalFailure(
      fmt::format("the matrix is too near to a singular one: two ways to its inverse's {} disagree", part));
}

}  // namespace

template <class T>
void Factored<T>::invert(InverseEntries<T>& entries) {
  require_room_for(checked_columns);
  if (!factor_) factored("factoring", 0);
  CheckedFactor<T>& first = factor_.value();  // NOLINT(bugprone-unchecked-optional-access): it throws
  first.check();
  if (first.factor()->has_selected_inverse(entries.places())) return invert_selected(entries);
  if (setting_.attempt.in_fronts && entries.are_scattered() && invert_pivoted(entries)) return;
  CheckedFactor<T>& checked = factored("inverting", flops_to_solve(entries.wanted_columns()));
  entries.solve_for([&](const std::vector<T>& b) { return checked.solve(b, &StageSeconds::solve); },
                    report_.entries);
}

template <class T>
void Factored<T>::invert_selected(InverseEntries<T>& entries) {
  const Index n = a_.order();
  std::vector<Index> sampled;
  for (Index k = 0; n > 0 && k < checked_columns; ++k) sampled.push_back(k * (n - 1) / (checked_columns - 1));
  CheckedFactor<T>& checked = factored("inverting", 2 * report_.factor_flops);
  const std::vector<T> columns = checked.solve(entries.units(sampled), &StageSeconds::checks);

  const std::shared_ptr<Factor<T>> consumed = checked.factor();
  factor_.reset();
  const auto [inverse, seen] =
      setting_.timed(&StageSeconds::solve, [&] { return consumed->selected_inverse(false); });
  const std::vector<T> diagonal =
      setting_.timed(&StageSeconds::solve, [&, &known = inverse] { return known.diagonal(); });
  double& difference = report_.diagonal_difference.emplace();
  for (std::size_t k = 0; k < sampled.size(); ++k)
    difference = joined(Join::maximum, difference,
                        std::abs(diagonal[sampled[k]] / columns[sampled[k] + k * n] - T{1}));
  // No entry of a positive definite matrix is larger than its diagonal's largest, so these speak for all.
  if (!std::ranges::all_of(diagonal, is_finite_number<T>)) refuse_overflow<T>();
  if (!(difference <= largest_diagonal_difference) ||
      !std::ranges::all_of(diagonal, [](T entry) { return std::real(entry) > 0; }))
    refuse_disagreement("diagonal");
  setting_.clock.during(&StageSeconds::writing,
                        [&, &known = inverse, how = seen] { entries.take(known, how, report_.tile); });
}

template <class T>
std::shared_ptr<PivotedFactor<T>> Factored<T>::checked_fronts(const char* work, double flops) {
  CheckedFactor<T>& checked = factored(work, flops);
  checked.check();
  return std::dynamic_pointer_cast<PivotedFactor<T>>(checked.factor());
}

template <class T>
bool Factored<T>::take_pivoted_inverse(InverseEntries<T>& entries) {
  constexpr double rounding = std::numeric_limits<Real<T>>::epsilon();
  std::shared_ptr<PivotedFactor<T>> consumed = checked_fronts("inverting", 2 * report_.factor_flops);
  CheckedFactor<T>& checked = factored("inverting", 0);
  const std::vector<double> growth =
      setting_.clock.during(&StageSeconds::checks, [&] { return consumed->error_growth(); });
  const std::vector<Index> sampled = entries.sampled_columns(checked_columns, growth);
  const std::vector<T> columns = checked.solve(entries.units(sampled), &StageSeconds::checks);
  const double explained = rounding * std::min(checked.scaled_condition(), 1 / report_.rcond.value_or(0));
  factor_.reset();
  entries.values() =
      setting_.timed(&StageSeconds::solve, [&] { return consumed->inverse_at(*entries.places(), false); });
  if (!a_.context()->communicator().all(std::ranges::all_of(entries.values(), is_finite_number<T>)))
    refuse_overflow<T>();
  report_.diagonal_difference = entries.difference_from(sampled, columns);
  if (!(report_.diagonal_difference <= std::clamp(explained, half_digits<T>, largest_diagonal_difference)))
    return false;
  // Cancellation is up to chance, so the samples may miss what the growth, or the condition, does to other
  // columns.
  const double allowed = std::clamp(explained, largest_risk<T>, largest_diagonal_difference);
  if (rounding * std::ranges::max(growth) <= allowed && 10 * explained <= largest_diagonal_difference)
    return true;
  if (saved_) return false;
  consumed.reset();
  const double spread = setting_.clock.during(&StageSeconds::checks, [&] {
    // Weights that are no powers of two change how every entry is rounded.
    Index delayed = 0;
    const auto other = factor_matched<T>(dynamic_cast<const SparseMatrix<T>&>(a_), *matched_,
                                         setting_.attempt.is_strict, delayed, 0.9375);
    return entries.difference_from_all(other->inverse_at(*entries.places(), false), columns);
  });
  report_.diagonal_difference = joined(Join::maximum, report_.diagonal_difference.value_or(0), spread);
  return spread <= allowed;
}

template <class T>
bool Factored<T>::invert_pivoted(InverseEntries<T>& entries) {
  const SparsePattern& places = *entries.places();
  const auto reorder = [&](const auto& change) {
    if (!setting_.clock.during(&StageSeconds::analysis, change)) return false;
    factor_.reset();
    return true;
  };
  const Index columns = entries.wanted_columns();
  const double by_solves = flops_to_solve(columns) / core_rates.flops_per_second +
                           solve_seconds_per_row * static_cast<double>(columns * a_.order());
  if (!checked_fronts("factoring", 0)->covers(places)) {
    if (saved_) factor_.reset();
    leave_saved_fronts();
    const ListedPlaces in_b = checked_fronts("factoring", 0)->places_in_b(places);
    // The factor and its inverse take three times as long as the first.
    const double most_seconds = by_solves / (1.5 * multiply_add_flops<T> * matched_->matched().sides());
    if (!reorder(
            [&] { return matched_->widen(in_b.pattern(a_.order(), places.dealt), most_seconds, sizeof(T)); }))
      return false;
  }
  // Nothing refines these entries, so the growth of the factor may cost them many digits.
  if (take_pivoted_inverse(entries)) return true;
  if (saved_) {
    leave_saved_fronts();
    return invert_pivoted(entries);
  }
  const auto search = [&] {
    return follow_trial(dynamic_cast<const SparseMatrix<T>&>(a_), *matched_, half_digits<T>);
  };
  if (setting_.attempt.pivoting == Pivoting::partial && reorder(search) && take_pivoted_inverse(entries))
    return true;
  // Solves are refined, but another attempt's pivots may take far less time.
  constexpr double longest_by_solves = 60;
  if (by_solves > longest_by_solves) refuse_disagreement("entries");
  report_.diagonal_difference.reset();
  return false;
}

#define TEGULA_INSTANTIATE(T) template void Factored<T>::invert(InverseEntries<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
