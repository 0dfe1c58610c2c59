// With E = M⁻¹ A − I, log det A is log det M plus the trace of log(I + E), and
//
//   log(I + E) = Σ ±(1 + 1/2 + … + 1/k) Eᵏ M⁻¹ A,  over k from 1, with the signs + − + …
//
// The factor's probes give the trace of a term as the mean of (A dual)ᵀ Eᵏ u. Their variance goes with the
// squares of E's eigenvalues, so a higher rank lowers it quickly.

#include <numeric>

#include "codelets/operations/entrywise.hpp"
#include "core/runtime/context.hpp"
#include "solvers/hierarchical/estimates.hpp"
#include "solvers/hierarchical/ulv_solver.hpp"
#include "solvers/iterative/vectors.hpp"

namespace tegula::detail {
namespace {

// Past these, a higher rank takes less time; or if there is none, the estimate would take too long.
constexpr int most_probes_for_a_rank = 96;
constexpr int most_probes_of_all = 512;
constexpr int most_terms = 24;
constexpr int most_terms_of_all = 96;

// The real parts of xᵀ y, where `dot` conjugates x.
template <class T>
std::vector<double> bilinear_forms(const Tiles<T>& x, const Tiles<T>& y) {
  const Tiles<T> left = is_complex<T> ? x.alike() : x;
  if constexpr (is_complex<T>) {
    Flow flow(*x.context(), "vectors");
    for (const TileIndex i : x.tile_rows())
      flow.submit(unfold<T>, x.seen({.conjugated = true})(i, {}), Unfolding{}, left(i, {}));
  }
  const Tiles<T> forms = scalars_for(x);
  dot(left, y, forms);
  return values_of(forms);
}

double root_mean_square(const std::vector<double>& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                   static_cast<double>(values.size()));
}

}  // namespace

template <class T>
struct UlvSolver<T>::Series {
  /// Each probe's sum, and about what its later terms would add. That is infinite if they shrink too slowly.
  std::vector<double> sums;
  double rest = 0;
  /// With (I + E)⁻¹ u in the place of u.
  Probes<T> of_matrix;
};

// An eigenvalue of E near −1 hardly shows in the terms, but it keeps Eᵏ u from shrinking, as all probes have
// some of it.
template <class T>
auto UlvSolver<T>::expand(std::uint64_t seed, double bound, bool seeks_outliers) -> Series {
  const auto [power, dual] = factor_->probes(seed);
  Series series{std::vector<double>(Probes<T>::count), 0, {power.alike(), dual}};
  combine<T>({}, power, {0}, series.of_matrix.u);
  const Operator<T> multiply = product_->compressed()->bound_to(power);
  const Operator<T> divide = factor_->bound_to(power);
  const Tiles<T> left = power.alike();
  const Tiles<T> next = power.alike();
  multiply(dual, left);
  // An eigenvector's part of u is at least ten times as long as this.
  const double short_length = 0.1 / std::sqrt(norm());
  const int terms = can_rise_ ? most_terms : most_terms_of_all;
  double harmonic = 0;
  double last_length = HUGE_VAL;
  for (int k = 1; k <= terms; ++k) {
    multiply(power, next);
    divide(next, next);
    combine<T>({}, next, {-1}, power);
    const double sign = k % 2 == 1 ? 1 : -1;
    combine<T>({-sign}, power, {}, series.of_matrix.u);
    harmonic += 1.0 / k;
    const std::vector<double> moments = bilinear_forms(left, power);
    for (std::size_t j = 0; j < moments.size(); ++j) series.sums[j] += sign * harmonic * moments[j];
    series.rest = 2 * harmonic * root_mean_square(moments);
    const double length = root_mean_square(vector_norms(Join::hypotenuse, power));
    // An odd term may be small by cancellation. Probes that vary too much need not be exact.
    if (k % 2 == 0 && series.rest <= std::max(bound, mean_of(series.sums).error / 4) / 20 &&
        (!seeks_outliers || length <= short_length))
      return series;
    const double at_last_term = length * std::pow(length / std::exchange(last_length, length), terms - k);
    if (seeks_outliers && k >= 4 && !(at_last_term <= short_length)) break;
  }
  series.rest = HUGE_VAL;
  return series;
}

// The first term of the same series, for the reference in place of A and the product in place of M.
template <class T>
double UlvSolver<T>::error_of_product(double bound) {
  const auto [u, dual] = factor_->probes(0);
  for (int tries = 1;; ++tries) {
    const Tiles<T> difference = product_->reference_times(u);
    combine<T>({-1}, product_->times(u), {}, difference);
    const Estimate trace = mean_of(bilinear_forms(dual, difference));
    const double error = std::abs(trace.value) + trace.error;
    if (!(error > bound / 10) || tries == Fidelity::most_tries) return error;
    compress(product_->fidelity().tightened(10 * error / bound, {}));
  }
}

template <class T>
Estimate UlvSolver<T>::correction(double bound, int most_probes) {
  std::vector<double> sums;
  double rest = 0;
  for (std::uint64_t seed = 0;; ++seed) {
    const Series series = expand(seed, bound, seed == 0);
    std::ranges::copy(series.sums, std::back_inserter(sums));
    rest = std::max(rest, series.rest);
    const auto [mean, error] = mean_of(sums);
    const double with_most_probes = error * std::sqrt(static_cast<double>(sums.size()) / most_probes);
    if (error + rest <= bound || !(with_most_probes + rest <= bound)) return {mean, error + rest};
  }
}

template <class T>
Estimate UlvSolver<T>::log_determinant(std::optional<double> tolerance) {
  const auto bound_at = [&](double value) {
    return tolerance.value_or(std::max(0.1, 1e-6 * std::abs(value)));
  };
  if (log_determinant_ && log_determinant_->error <= bound_at(log_determinant_->value))
    return *log_determinant_;
  // The root alone is factored without compression.
  if (a_->tree()->depth() == 0) return {log_determinant_of_factor(), 0};
  const auto other_seconds = [&] {
    const auto& [tree, bases, factor, compression, steps, check, own] = summary_.seconds;
    return bases + factor + compression + steps + check;
  };
  const double others_before = other_seconds();
  const Stopwatch watch;
  std::optional<Estimate> found;
  double bound = 0;
  for (bool was_last = false; !found && !was_last;) {
    was_last = !can_rise_;
    // The correction moves the default bound a little.
    bound = 0.98 * bound_at(log_determinant_of_factor());
    const double for_probes = 0.9 * bound;
    compress_to(1e-3 * bound * typical_gain() / std::sqrt(static_cast<double>(a_->order())));
    Estimate trace = correction(for_probes, can_rise_ ? most_probes_for_a_rank : most_probes_of_all);
    if (!(trace.error <= for_probes)) {
      // The error falls with about the seventh power of the rank.
      raise_rank(
          std::isfinite(trace.error) ? std::clamp(std::pow(trace.error / for_probes, 1.0 / 7), 1.2, 2.0) : 2);
      continue;
    }
    const int builds = summary_.product.builds;
    const double of_product = error_of_product(bound);
    if (summary_.product.builds > builds) trace = correction(for_probes, most_probes_of_all);
    found = {log_determinant_of_factor() + trace.value, trace.error + of_product};
  }
  summary_.seconds.log_determinant += watch.seconds() - (other_seconds() - others_before);
  if (found && found->error <= bound_at(found->value)) return log_determinant_.emplace(*found);
  throw NumericalFailure(fmt::format(
      "ULV cannot find the log-determinant to within {:.2g}, since {}; try a larger tolerance for it, a "
      "larger diagonal or a dense method",
      bound / 0.98,
      found
          ? "the matrix is so near to a singular one that the compression's rounding changes it more"
          : "no rank that fits brings the factor close enough to the matrix, or rounding keeps them apart"));
}

template <class T>
Probes<T> UlvSolver<T>::probes(std::uint64_t seed) {
  compress_to(1e-6 * typical_gain());
  // The traces that these serve for vary by about the root of the order from probe to probe.
  const double bound = 0.1 * std::sqrt(static_cast<double>(a_->order()));
  for (bool was_last = false; !was_last; raise_rank()) {
    was_last = !can_rise_;
    if (const Series series = expand(seed, bound, false); series.rest <= bound) return series.of_matrix;
  }
  throw NumericalFailure("no rank that fits brings the factor close enough to the matrix for a gradient");
}

#define TEGULA_INSTANTIATE(T)                                             \
  template Estimate UlvSolver<T>::log_determinant(std::optional<double>); \
  template Probes<T> UlvSolver<T>::probes(std::uint64_t);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
