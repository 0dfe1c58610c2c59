#include "solvers/expert/factored.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/base/stopwatch.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/dense/factor_tiles.hpp"
#include "solvers/dense/streamed_cholesky.hpp"
#include "solvers/expert/inverse_entries.hpp"
#include "solvers/expert/released.hpp"
#include "solvers/given/sparse_matrix.hpp"
#include "tiles/fronts/front_forms.hpp"

namespace tegula::detail {
namespace {

constexpr Index checked_columns = 3;
// Past this, the matrix is too near to a singular one for its inverse to have two right digits.
constexpr double largest_diagonal_difference = 1e-2;

// A diagonal tile of this size, with so many rows below it and columns beside it.
void count_step(double size, double height, double width, bool is_lu, Report& report) {
  report.entries += size * (size + height + (is_lu ? width : 0));
  report.factor_flops +=
      (is_lu ? 2 : 1) * size * (size * size / 3 + size * (height + width) / 2 + height * width);
}

void count_factor(const Geometry& factor, bool is_lu, Report& report) {
  report.tile = factor.rows.largest_size();
  for (const TileIndex k : factor.rows.tiles()) {
    const auto beyond = [&](std::span<const TileIndex> line) {
      double length = 0;
      for (const TileIndex other : line) length += other > k ? factor.rows.size(other) : 0;
      return length;
    };
    const double height = beyond(factor.pattern.column(k));
    count_step(factor.rows.size(k), height, is_lu ? beyond(factor.pattern.row(k)) : height, is_lu, report);
  }
}

void count_factor(const FrontPlan& plan, Report& report) {
  report.tile = plan.largest_tile();
  report.entries = plan.costs().entries;
  report.factor_flops = plan.costs().flops;
}

template <class T>
Index entry_bytes(const Attempt& attempt) {
  return attempt.precision == Precision::full ? sizeof(T) : sizeof(Single<T>);
}

}  // namespace

template <class T>
Factored<T>::Factored(Setting setting, GivenMatrix<T>& a, std::optional<Ordering> ordering,
                      std::shared_ptr<const SavedSolver> saved)
    : Approach<T>(std::move(setting)), a_(a), saved_(std::move(saved)) {
  if (saved_ && setting_.attempt.precision == Precision::full) {
    report_.ordering = ordering;
    saved_->fronts() != nullptr
        ? count_factor(*saved_->fronts(), report_)
        : count_factor(saved_->geometry({}), setting_.attempt.method == Method::lu, report_);
  } else if (auto* with_tiles = dynamic_cast<TiledMatrix<T>*>(&a)) {
    setting_.clock.during(&StageSeconds::analysis, [&] { lay_out(*with_tiles, ordering); });
  } else {
    report_.tile = a.order();
    count_step(static_cast<double>(a.order()), 0, 0, setting_.attempt.method == Method::lu, report_);
  }
  report_.bytes = report_.entries * static_cast<double>(entry_bytes<T>(setting_.attempt));
  report_.factor_flops *= multiply_add_flops<T> / 2;
  if (saved_) factored("loading", 0);
}

template <class T>
void Factored<T>::lay_out(TiledMatrix<T>& a, std::optional<Ordering> ordering) {
  const Attempt& attempt = setting_.attempt;
  const SolveOptions& options = setting_.options();
  const bool is_lu = attempt.method == Method::lu;
  if (!ordering)
    dense_geometry(*a.context(), a.order(), a.order(),
                   {is_lu ? Structure::general : Structure::hermitian_lower, options.tile},
                   entry_bytes<T>(attempt));
  const Stopwatch watch;
  const Tiled<T>& tiled =
      tiled_.emplace(a.tiled({attempt.symmetry, attempt.pivoting, options.tile, options.grid, ordering,
                              attempt.precision == Precision::mixed,
                              attempt.method == Method::cholesky && attempt.precision == Precision::full}));
  report_.ordering = tiled.ordering;
  report_.analysis_seconds = ordering ? watch.seconds() : 0;
  if (const ForFronts<T>* source = for_fronts(tiled.matrix)) return count_factor(source->plan(), report_);
  count_factor(is_lu ? lu_geometry(input(tiled.matrix), attempt.pivoting)
                     : triangle_of(tiled.matrix).lower().geometry_as_seen(),
               is_lu, report_);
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
  return (setting_.attempt.method == Method::lu ? 1 : 2) * multiply_add_flops<T> *
         static_cast<double>(sides) * report_.entries;
}

template <class T>
CheckedFactor<T>& Factored<T>::factored(const char* work, double flops) {
  setting_.announce(a_.context(), work, flops + (factor_ || saved_ ? 0 : report_.factor_flops));
  if (factor_) return *factor_;
  const auto waited_factor = [&] {
    std::unique_ptr<Factor<T>> factor =
        saved_   ? loaded_factor(*saved_, setting_.problem, tiled_)
        : tiled_ ? factor_by(setting_.attempt, setting_.problem, *tiled_, a_.judge(false).row_norms)
                 : factor_by(setting_.attempt, dynamic_cast<const SmallMatrix<T>&>(a_));
    static_cast<void>(factor->determinant());
    return factor;
  };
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
    streamed = setting_.timed(&StageSeconds::factor, [&] { return stream_cholesky(a).get(); });
  } catch (const NotPositiveDefinite&) {
    if (is_semidefinite()) setting_.report_singular(describe_singularity(HUGE_VAL, largest_condition<T>));
    throw;
  }
  report_.log_determinant = streamed.log_determinant;
  // The scaled matrix has no entry above 1.
  if (streamed.inverse_norm * static_cast<double>(a_.order()) <= largest_condition<T>) return;
  const Equilibration weights = a_.unit_diagonal_weights();
  const double condition =
      streamed.inverse_norm * std::ranges::max(a_.judge(true).row_norms(Join::sum, Op::none, &weights));
  if (!(condition <= largest_condition<T>))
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
    stream_cholesky(list->with_diagonal_times(1 + 16 * double{std::numeric_limits<Real<T>>::epsilon()}))
        .get();
    return true;
  } catch (const NotPositiveDefinite&) {
    return false;
  }
}

template <class T>
void Factored<T>::invert(InverseEntries<T>& entries) {
  require_room_for(checked_columns);
  if (!factor_) factored("factoring", 0);
  CheckedFactor<T>& checked = factor_.value();  // NOLINT(bugprone-unchecked-optional-access): it throws
  checked.check();
  if (checked.factor()->has_selected_inverse(entries.places())) return invert_selected(entries);
  factored("inverting", flops_to_solve(entries.wanted_columns()));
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
  if (!std::ranges::all_of(diagonal, is_finite_number<T>))
    throw NumericalFailure(fmt::format("the inverse overflows {} precision; scale the matrix",
                                       DoubleScalar<T> ? "double" : "single"));
  if (!(difference <= largest_diagonal_difference) ||
      !std::ranges::all_of(diagonal, [](T entry) { return std::real(entry) > 0; }))
    throw NumericalFailure(
        "the matrix is too near to a singular one: two ways to its inverse's diagonal disagree");
  setting_.clock.during(&StageSeconds::writing,
                        [&, &known = inverse, how = seen] { entries.take(known, how, report_.tile); });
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
FactorContents Factored<T>::contents() {
  CheckedFactor<T>& checked = factored("factoring", 0);
  checked.check();
  Factor<T>& factor = *checked.factor();
  FactorContents contents = factor.contents();
  contents.weights = factor.weights;
  if (const Factor<T>* exact = factor.exact()) contents.determinant = exact->determinant();
  return contents;
}

#define TEGULA_INSTANTIATE(T) template class Factored<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
