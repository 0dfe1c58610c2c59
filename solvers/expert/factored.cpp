#include "solvers/expert/factored.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/base/stopwatch.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/dense/factor_tiles.hpp"
#include "solvers/dense/streamed_cholesky.hpp"
#include "solvers/expert/front_factor.hpp"
#include "solvers/expert/pivoted_factor.hpp"
#include "solvers/expert/released.hpp"
#include "solvers/expert/single_fronts.hpp"
#include "tiles/fronts/front_forms.hpp"

namespace tegula::detail {
namespace {

// A diagonal tile of this size, with so many rows below it and columns beside it.
FactorSize step_of(double size, double height, double width, bool is_lu) {
  return {static_cast<Index>(size), size * (size + height + (is_lu ? width : 0)),
          (is_lu ? 2 : 1) * size * (size * size / 3 + size * (height + width) / 2 + height * width)};
}

FactorSize size_of(const Geometry& factor, bool is_lu) {
  FactorSize total{factor.rows.largest_size()};
  for (const TileIndex k : factor.rows.tiles()) {
    const auto beyond = [&](std::span<const TileIndex> line) {
      double length = 0;
      for (const TileIndex other : line) length += other > k ? factor.rows.size(other) : 0;
      return length;
    };
    const double height = beyond(factor.pattern.column(k));
    const FactorSize step =
        step_of(factor.rows.size(k), height, is_lu ? beyond(factor.pattern.row(k)) : height, is_lu);
    total.entries += step.entries;
    total.flops += step.flops;
  }
  return total;
}

FactorSize size_of(const FrontPlan& plan, bool is_lu) {
  const FrontCosts& side = plan.costs();
  return {plan.largest_tile(), is_lu ? 2 * side.entries - static_cast<double>(plan.order()) : side.entries,
          (is_lu ? 2 : 1) * side.flops};
}

template <class T>
Index entry_bytes(const Attempt& attempt) {
  return attempt.precision == Precision::full ? sizeof(T) : sizeof(Single<T>);
}

template <class F>
std::unique_ptr<Factor<F>> loaded_fronts(const SavedSolver& saved) {
  if (!saved.attempt().in_fronts) return std::make_unique<FrontFactor<F>>(saved.factor<F>({}), Op::none);
  auto [fronts, matched] = saved.pivoted_factor<F>();
  return std::make_unique<PivotedFactor<F>>(fronts, fronts.found_pivots(), std::move(matched));
}

}  // namespace

template <class T>
Factored<T>::Factored(Setting setting, GivenMatrix<T>& a, std::optional<Ordering> ordering,
                      std::shared_ptr<const SavedSolver> saved)
    : Approach<T>(std::move(setting)), a_(a), saved_(std::move(saved)) {
  if (saved_ && (setting_.attempt.precision == Precision::full || saved_->fronts() != nullptr)) {
    report_.in_fronts = saved_->fronts() != nullptr;
    report_.ordering = ordering;
    report_size(saved_->fronts() != nullptr ? size_of(*saved_->fronts(), is_lu())
                                            : size_of(saved_->geometry({}), is_lu()));
  } else {
    analyse(ordering);
  }
  if (saved_) factored("loading", 0);
}

template <class T>
void Factored<T>::analyse(std::optional<Ordering> ordering) {
  auto* with_tiles = dynamic_cast<TiledMatrix<T>*>(&a_);
  if (with_tiles == nullptr) return report_size(step_of(static_cast<double>(a_.order()), 0, 0, is_lu()));
  const Stopwatch watch;
  setting_.clock.during(&StageSeconds::analysis, [&] {
    setting_.attempt.in_fronts ? match(ordering.value_or(Ordering::automatic))
                               : lay_out(*with_tiles, ordering);
  });
  report_.analysis_seconds = ordering ? watch.seconds() : 0;
}

template <class T>
void Factored<T>::leave_saved_fronts() {
  if (std::exchange(saved_, nullptr)) analyse(Ordering::automatic);
}

template <class T>
void Factored<T>::lay_out(TiledMatrix<T>& a, std::optional<Ordering> ordering) {
  const Attempt& attempt = setting_.attempt;
  const SolveOptions& options = setting_.options();
  if (!ordering)
    dense_geometry(*a.context(), a.order(), a.order(),
                   {is_lu() ? Structure::general : Structure::hermitian_lower, options.tile},
                   entry_bytes<T>(attempt));
  const bool is_list = dynamic_cast<const SparseMatrix<T>*>(&a) != nullptr;
  const Tiled<T>& tiled =
      tiled_.emplace(a.tiled({attempt.symmetry, attempt.pivoting, options.tile, options.grid, ordering,
                              attempt.precision == Precision::mixed,
                              attempt.method == Method::cholesky &&
                                  (attempt.precision == Precision::full || (is_list && !saved_))}));
  report_.ordering = tiled.ordering;
  report_.in_fronts = for_fronts(tiled.matrix) != nullptr;
  if (const ForFronts<T>* source = for_fronts(tiled.matrix))
    return report_size(size_of(source->plan(), false));
  report_size(size_of(is_lu() ? lu_geometry(input(tiled.matrix), attempt.pivoting)
                              : triangle_of(tiled.matrix).lower().geometry_as_seen(),
                      is_lu()));
}

template <class T>
void Factored<T>::match(Ordering ordering) {
  const SolveOptions& options = setting_.options();
  const Attempt& attempt = setting_.attempt;
  MatchedRequest request{attempt.symmetry,
                         attempt.pivoting,
                         {Structure::general, options.tile, options.grid},
                         ordering,
                         attempt.is_strict && is_lu(),
                         attempt.moves_rows};
  request.weights = attempt.weights;
  matched_ = &analyse_matched(dynamic_cast<SparseMatrix<T>&>(a_), request);
  report_.ordering = matched_->shape().ordering;
  report_.in_fronts = true;
  report_size(size_of(*matched_->shape().fronts, is_lu()));
}

template <class T>
void Factored<T>::report_size(const FactorSize& size) {
  report_.tile = size.tile;
  report_.entries = size.entries;
  report_.bytes = size.entries * static_cast<double>(entry_bytes<T>(setting_.attempt));
  report_.factor_flops = size.flops * multiply_add_flops<T> / 2;
}

template <class T>
template <class F>
std::unique_ptr<Factor<F>> Factored<T>::pivoted_fronts() {
  auto factor = factor_matched<F>(dynamic_cast<const SparseMatrix<T>&>(a_), *matched_,
                                  setting_.attempt.is_strict, report_.delayed_pivots);
  report_size(size_of(factor->plan(), is_lu()));
  report_.replaced_pivots = factor->replaced_pivots();
  return factor;
}

template <class T>
std::unique_ptr<Factor<T>> Factored<T>::fronts_in_single() requires DoubleScalar<T> {
  using F = Single<T>;
  const Equilibration scaling = saved_                ? saved_->scaling().value_or(Equilibration{})
                                : matched_ != nullptr ? matched_->matched().weights
                                                      : a_.unit_diagonal_weights();
  const auto in_single = [&]() -> std::unique_ptr<Factor<F>> {
    if (saved_) return loaded_fronts<F>(*saved_);
    if (matched_ != nullptr) return pivoted_fronts<F>();
    return std::make_unique<FrontFactor<F>>(
        cholesky(dynamic_cast<const SparseMatrix<T>&>(a_).in_single_precision(scaling)), Op::none);
  };
  const auto in_double = [this] {
    leave_saved_fronts();
    Attempt in_full = setting_.attempt;
    in_full.precision = Precision::full;
    return new_factor(in_full);
  };
  return single_fronts<T>(setting_, a_, scaling, in_single, in_double);
}

template <class T>
std::unique_ptr<Factor<T>> Factored<T>::new_factor(const Attempt& attempt) {
  if constexpr (DoubleScalar<T>) {
    if (report_.in_fronts && attempt.precision != Precision::full) return fronts_in_single();
  }
  if (matched_ != nullptr) {
    std::unique_ptr<Factor<T>> fronts = pivoted_fronts<T>();
    // The matching's weights may have scaled a pivot down to nothing.
    if (fronts->determinant().value_or(Determinant{}).zero_pivot && attempt.may_rescale_fronts() &&
        are_uneven(matched_->matched().weights.rows))
      throw BadlyScaled(
          "a pivot is zero",
          balanced_weights(dynamic_cast<const SparseMatrix<T>&>(a_), !is_lu(), Balancing::from_least_squares),
          true);
    return fronts;
  }
  std::unique_ptr<Factor<T>> factor =
      saved_
          ? report_.in_fronts ? loaded_fronts<T>(*saved_) : loaded_factor(*saved_, setting_.problem, tiled_)
      : tiled_ ? factor_by(attempt, setting_.problem, *tiled_, a_.judge(false).row_norms)
               : factor_by(attempt, dynamic_cast<const SmallMatrix<T>&>(a_));
  static_cast<void>(factor->determinant());
  if (const auto* loaded = dynamic_cast<const PivotedFactor<T>*>(factor.get()))
    report_.replaced_pivots = loaded->replaced_pivots();
  return factor;
}

template <class T>
void Factored<T>::require_room_for(Index sides) const {
  if (!a_.context()) return;
  const double across =
      std::ceil(static_cast<double>(a_.order()) / static_cast<double>(std::max<Index>(report_.tile, 1)));
  // A dense factor's tiles, and those of the matrix and the vectors that check it.
  const double bookkeeping = report_.ordering ? 0 : (2 * across + 8) * across * bytes_per_tile;
  require_room_for_vectors(a_, sides,
                           factor_ ? 0 : (report_.bytes + bookkeeping) / a_.context()->communicator().size());
}

template <class T>
double Factored<T>::flops_to_solve(Index sides) const {
  return (is_lu() ? 1 : 2) * multiply_add_flops<T> * static_cast<double>(sides) * report_.entries;
}

template <class T>
CheckedFactor<T>& Factored<T>::factored(const char* work, double flops) {
  setting_.announce(a_.context(), work, flops + (factor_ || saved_ ? 0 : report_.factor_flops));
  if (factor_) return *factor_;
  const auto waited_factor = [&] { return new_factor(setting_.attempt); };
  return factor_.emplace(saved_ ? setting_.clock.during(&StageSeconds::reading, waited_factor)
                                : setting_.timed(&StageSeconds::factor, waited_factor),
                         a_, setting_);
}

template <class T>
void Factored<T>::prepare() {
  const bool streams =
      setting_.options().goal == Goal::log_determinant && setting_.attempt.method == Method::cholesky;
  if (streams && tiled_ && !factor_) return stream(tiled_->matrix);
  require_room_for(checked_columns);
  factored("factoring", 0).check();
}

template <class T>
std::vector<T> Factored<T>::answer_to(const Sides<T>& sides) {
  require_room_for(sides.count);
  try {
    return factored("solving", flops_to_solve(sides.count)).answer_to(sides);
  } catch (const NumericalFailure& failure) {
    // Such a matrix has many equilibrations, and single precision has no room to spare for a poor one.
    if (setting_.attempt.precision == Precision::single && setting_.attempt.method == Method::lu &&
        are_uneven(equilibration_by<T>(a_.judge(false).row_norms, a_.order(), a_.order()).columns))
      throw BadlyScaled(failure.what());
    throw;
  }
}

template <class T>
void Factored<T>::stream(const TileMatrix<T>& a) {
  setting_.announce(a_.context(), "factoring", report_.factor_flops);
  Streamed streamed;
  try {
    streamed = setting_.timed(&StageSeconds::factor,
                              [&] { return stream_cholesky(a, setting_.options().arithmetic).get(); });
  } catch (const NotPositiveDefinite&) {
    if (is_semidefinite()) setting_.report_singular(describe_singularity(HUGE_VAL, largest_condition<T>));
    throw;
  }
  report_.log_determinant = streamed.log_determinant;
  report_.arithmetic = streamed.arithmetic;
  report_.inertia = Inertia{a_.order()};
  // The scaled matrix has no entry above 1.
  if (streamed.inverse_norm * static_cast<double>(a_.order()) <= largest_condition<T>) return;
  const Equilibration weights = a_.unit_diagonal_weights();
  const double condition =
      streamed.inverse_norm * std::ranges::max(a_.judge(true).row_norms(Join::sum, Op::none, &weights));
  if (condition <= largest_condition<T>) return;
  report_.inertia.reset();
  setting_.report_singular(describe_singularity(condition, largest_condition<T>));
}

// After a bad pivot: whether a few roundings on the diagonal would remove it. LU could tell too, but it
// keeps a long band's factor.
template <class T>
bool Factored<T>::is_semidefinite() {
  const auto* list = dynamic_cast<const SparseMatrix<T>*>(&a_);
  const SolveOptions& options = setting_.options();
  if (list == nullptr || !report_.ordering || options.method != Method::automatic || options.allow_singular)
    return false;
  try {
    stream_cholesky(list->with_diagonal_times(1 + 16 * double{std::numeric_limits<Real<T>>::epsilon()}),
                    options.arithmetic)
        .get();
    return true;
  } catch (const NotPositiveDefinite&) {
    return false;
  }
}

// With x = L⁻ᴴ z, A x is L z, and xᴴ A x must be zᴴ z.
template <class T>
std::vector<T> Factored<T>::sample(const std::vector<T>& noise, Covariance covariance) {
  constexpr double largest_difference = 0.1;
  const Index n = a_.order();
  require_room_for(std::ssize(noise) / n);
  CheckedFactor<T>& checked = factored("sampling", flops_to_solve(std::ssize(noise) / n) / 2);
  checked.check();
  std::vector<T> x = noise;
  setting_.timed(&StageSeconds::solve, [&] { checked.factor()->solve_adjoint_factor(x); });
  std::vector<T> product = a_.judge(true).residual(x, std::vector<T>(x.size()));
  std::ranges::transform(product, product.begin(), std::negate{});
  if (!std::ranges::all_of(product, is_finite_number<T>)) throw_for_range<T>();
  for (Index first = 0; first < std::ssize(x); first += n) {
    using Wide = std::complex<long double>;
    long double wanted = 0;
    Wide found = 0;
    for (Index k = first; k < first + n; ++k) {
      wanted += std::norm(Wide(noise[k]));
      found += std::conj(Wide(x[k])) * Wide(product[k]);
    }
    if (!(std::abs(found - wanted) <= largest_difference * wanted))
      throw Unsolvable("the matrix is too near to a singular one: rounding changes the variance of a sample");
  }
  return covariance == Covariance::matrix ? product : x;
}

template <class T>
std::unique_ptr<Approach<T>> Factored<T>::without_matrix() {
  CheckedFactor<T>& checked = factor_ ? *factor_ : factored("factoring", 0);
  checked.check();
  if (!checked.is_stable())
    throw NumericalFailure("the factor is unstable, so its answers need A to refine them");
  return std::make_unique<Released<T>>(setting_, checked.factor(), checked.scaled().weights());
}

template <class T>
const Factor<T>& Factored<T>::checked_factor(const char* work, double flops) {
  CheckedFactor<T>& checked = factored(work, flops);
  checked.check();
  return *checked.factor();
}

template <class T>
FactorContents Factored<T>::contents() {
  CheckedFactor<T>& checked = factored("factoring", 0);
  checked.check();
  Factor<T>& factor = *checked.factor();
  FactorContents contents = factor.contents();
  if (const Equilibration* weights = factor.weights()) contents.weights = *weights;
  if (const Factor<T>* exact = factor.exact()) contents.determinant = exact->determinant();
  return contents;
}

#define TEGULA_INSTANTIATE(T) template class Factored<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
