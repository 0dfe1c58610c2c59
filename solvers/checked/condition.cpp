#include "solvers/checked/condition.hpp"

#include "solvers/checked/host_refinement.hpp"
#include "solvers/checked/host_vectors.hpp"

namespace tegula::detail {
namespace {

template <class T>
double scaled_condition_of(const ScaledMatrix<T>& a, const HostSolve<T>& solve) {
  return a.one_norm() * estimate_norms({scaled_inverse(a)}, solve)[0];
}

template <class T>
double given_condition_of(const ScaledMatrix<T>& a, const HostSolve<T>& solve) {
  const double norm = a.given_one_norm();
  return std::isinf(norm) ? norm
                          : estimate_norms({WeightedInverse::relative_to(norm, a.given().order)}, solve)[0];
}

// A sparse matrix has many equilibrations, and some are ill conditioned. The best C is the dominant
// eigenvector of |A⁻¹| |A| (Bauer), so this is a step of the power method, with random signs for the
// inverse's.
template <class T>
std::optional<Equilibration> rebalanced(const ScaledMatrix<T>& a, const HostSolve<T>& solve) {
  constexpr Index probes = 3;
  const Index n = a.given().order;
  Equilibration weights = a.weights();
  std::vector<T> y = random_vectors<T>(reciprocals(weights.rows), probes);
  solve(y, Op::none);
  if (!std::ranges::all_of(y, [](T entry) { return std::isfinite(std::abs(entry)); })) return std::nullopt;

  std::vector<int> growth(n);
  for (Index k = 0; k < n * probes; ++k) {
    if (y[k] != T{})
      growth[k % n] =
          std::max(growth[k % n], std::ilogb(std::abs(y[k])) - std::ilogb(weights.columns[k % n]));
  }
  const auto shift = [&](double& weight, int exponent) {
    weight = std::ldexp(1.0, std::clamp(std::ilogb(weight) + exponent, -widest_gain<T>, widest_gain<T>));
  };
  const auto [least, most] = std::ranges::minmax(growth);
  for (Index j = 0; j < n; ++j) shift(weights.columns[j], growth[j] - (least + most) / 2);
  const std::vector<double> sums = a.given().row_norms(Join::sum, Op::none, &weights);
  for (Index i = 0; i < n; ++i) {
    if (!(sums[i] > 0 && std::isfinite(sums[i]))) return std::nullopt;
    shift(weights.rows[i], -std::ilogb(sums[i]));
  }
  return weights;
}

// By Oettli and Prager, |A x| ≤ |A| |x| / c shows that no weights bring the condition below c. Any x serves,
// so what is only rounding in it is dropped.
template <class T>
bool has_null_vector(const ScaledMatrix<T>& a, const HostSolve<T>& solve, double condition) {
  const Index n = a.given().order;
  std::vector<T> x = random_vectors<T>(reciprocals(a.weights().rows), 1);
  solve(x, Op::none);
  const double size = a.sizes_of(x)[0];
  if (!(size > 0 && std::isfinite(size))) return false;
  Equilibration sizes{a.weights().rows, std::vector<double>(n)};
  for (Index j = 0; j < n; ++j) {
    if (std::abs(x[j]) * std::sqrt(condition) < size * a.weights().columns[j]) x[j] = 0;
    sizes.columns[j] = std::abs(x[j]);
  }
  const std::vector<double> bounds = a.given().row_norms(Join::sum, Op::none, &sizes);
  const std::vector<T> product = a.given().residual(x, std::vector<T>(n));
  for (Index i = 0; i < n; ++i) {
    if (!(std::abs(product[i]) * sizes.rows[i] * condition <= bounds[i] && std::isfinite(bounds[i])))
      return false;
  }
  return true;
}

// Refinement towards the answer 0, from a random one. Its part along a null vector would stay.
template <class T>
bool refinement_converges(const ScaledMatrix<T>& a, const HostSolve<T>& solve) {
  constexpr double enough = 1e-7;
  constexpr double slowest = 0.7;
  std::vector<T> x = a.random_answer();
  const double first = a.sizes_of(x)[0];
  double size = HUGE_VAL;
  const auto is_done = [&](const Refining<T>& now) {
    // The first step may turn the error before it shrinks it.
    if (now.steps == 0) return false;
    const double before = std::exchange(size, a.sizes_of(x)[0]);
    return size <= enough * first || !(size < slowest * before);
  };
  refine_until<T>(is_done, a.given(), solve, std::vector<T>(x.size()), x);
  return size <= enough * first;
}

}  // namespace

std::string describe_singularity(double scaled_condition, double largest) {
  return fmt::format(
      "the matrix is singular to working precision: even when scaled, its condition number is {}",
      scaled_condition > largest && std::isfinite(scaled_condition)
          ? fmt::format("about {:.0e}", scaled_condition)
          : "too large for its factor to tell");
}

template <class T>
Verdict judge_condition(const ScaledMatrix<T>& a, const HostSolve<T>& solve, double scaled_condition,
                        const FactorQuality& factor) {
  constexpr int most_rounds = 3;
  constexpr double least_gain = 10;
  // A factor's own condition is at most about the reciprocal of its distance from a singular A.
  constexpr double safe_share = 1e-3;
  Verdict verdict{.scaled_condition = scaled_condition};
  const auto is_too_high = [&] { return !(verdict.scaled_condition <= factor.largest_condition); };
  // Leaving A as it is counts as a scaling too.
  if (is_too_high()) verdict.scaled_condition = std::min(scaled_condition, given_condition_of(a, solve));
  std::optional<ScaledMatrix<T>> better;
  std::optional<ScaledMatrix<T>> last;
  for (int round = 0; round < most_rounds && !factor.has_best_weights; ++round) {
    if (!is_too_high() && verdict.scaled_condition <= factor.condition_to_improve) break;
    const std::optional<Equilibration> weights = rebalanced(last ? *last : a, solve);
    if (!weights) break;
    last = a.with(*weights);
    const double condition = scaled_condition_of(*last, solve);
    if (least_gain * condition < verdict.scaled_condition) {
      verdict = {Verdict::Kind::nonsingular, condition, weights};
      better = last;
    } else if (round > 0) {
      // The first step often gains nothing, and yet prepares the second.
      break;
    }
  }
  const bool needs_test =
      better ||
      verdict.scaled_condition * std::max(factor.backward_error, 1 / factor.largest_condition) > safe_share;
  if (is_too_high()) {
    verdict.kind = Verdict::Kind::singular;
    if (verdict.better_weights && has_null_vector(a, solve, factor.largest_condition))
      verdict.better_weights.reset();
  } else if (needs_test && !refinement_converges(better ? *better : a, solve)) {
    verdict.kind = Verdict::Kind::doubtful;
  }
  return verdict;
}

template <class T>
void require_nonsingular(const ScaledMatrix<T>& a, const HostSolve<T>& solve, const FactorQuality& factor) {
  if (a.given().order == 0) return;
  const Verdict verdict = judge_condition(a, solve, scaled_condition_of(a, solve), factor);
  if (verdict.kind != Verdict::Kind::nonsingular)
    throw NumericalFailure(describe_singularity(verdict.scaled_condition, factor.largest_condition));
}

#define TEGULA_INSTANTIATE(T)                                                           \
  template Verdict judge_condition(const ScaledMatrix<T>&, const HostSolve<T>&, double, \
                                   const FactorQuality&);                               \
  template void require_nonsingular(const ScaledMatrix<T>&, const HostSolve<T>&, const FactorQuality&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
