#include "solvers/checked/norm_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <span>

#include "core/base/scalar.hpp"

namespace tegula::detail {
namespace {

template <class T>
T sign_of(T value) {
  if constexpr (is_complex<T>) {
    return value == T{} ? T{1} : value / std::abs(value);
  } else {
    return value < 0 ? -1 : 1;
  }
}

/// The search for B's largest column. From any x, the largest entry of Bᴴ sign(B x) names a column that is no
/// worse.
template <class T>
class Ascent {
 public:
  Ascent(const WeightedInverse& b, std::vector<T> start, int most_products)
      : b_(b), x_(std::move(start)), most_products_(most_products) {}

  [[nodiscard]] bool wants(Op op) const {
    return !x_.empty() && (op == Op::adjoint) == (b_.adjoint != going_back());
  }
  [[nodiscard]] double bound() const { return bound_; }

  void append_side(std::vector<T>& columns) const {
    const std::vector<double>& weights = going_back() ? b_.left : b_.right;
    columns.resize(columns.size() + x_.size());
    std::ranges::transform(x_, weights, columns.end() - std::ssize(x_),
                           [](T entry, double weight) { return entry * static_cast<Real<T>>(weight); });
  }

  void take(std::span<const T> solved) {
    constexpr double least_gain = 1.1;
    const std::vector<double>& weights = going_back() ? b_.right : b_.left;
    double sum = 0;
    double most = 0;
    std::size_t largest = 0;
    for (std::size_t i = 0; i < x_.size(); ++i) {
      const double size = weights[i] * std::abs(solved[i]);
      sum += size;
      if (size > most) std::tie(most, largest) = std::pair{size, i};
    }
    going_back() ? void(std::ranges::fill(x_, T{}))
                 : void(std::ranges::transform(solved, x_.begin(), sign_of<T>));
    const double found = !std::isfinite(sum) ? HUGE_VAL : going_back() ? most : sum;
    // The first column is always worth a look, since the start was none.
    const bool ends = std::isinf(found) || (products_ > 1 && going_back() && found <= least_gain * bound_);
    if (going_back()) x_[largest] = 1;
    bound_ = std::max(bound_, found);
    if (++products_ == most_products_ || ends) x_.clear();
  }

 private:
  [[nodiscard]] bool going_back() const { return products_ % 2 == 1; }

  const WeightedInverse& b_;
  /// Empty once it has ended.
  std::vector<T> x_;
  int most_products_;
  int products_ = 0;
  double bound_ = 0;
};

}  // namespace

WeightedInverse WeightedInverse::relative_to(double norm, Index n) {
  const std::vector<double> roots(n, std::sqrt(norm));
  return {roots, false, roots};
}

double largest_ratio(const WeightedInverse& other, const WeightedInverse& known, double slack) {
  double least = 1;
  double most = 1;
  for (const auto side : {&WeightedInverse::left, &WeightedInverse::right}) {
    double low = HUGE_VAL;
    double high = 0;
    for (std::size_t i = 0; i < known.left.size(); ++i) {
      const double ratio = (other.*side)[i] / (known.*side)[i];
      if (!std::isnormal(ratio)) return HUGE_VAL;
      low = std::min(low, ratio);
      high = std::max(high, ratio);
    }
    least *= low;
    most *= high;
  }
  return other.adjoint == known.adjoint && std::isnormal(least) && most <= slack * least ? most : HUGE_VAL;
}

template <class T>
std::vector<double> estimate_norms(const std::vector<WeightedInverse>& inverses, const HostSolve<T>& solve,
                                   Search search) {
  const std::size_t n = inverses[0].left.size();
  // Structured matrices can hide their largest column from an even start.
  const std::vector<T> even(n, static_cast<Real<T>>(1 / static_cast<double>(std::max<std::size_t>(n, 1))));
  std::vector<T> uneven = even;
  std::mt19937 same_on_all_ranks(1);
  const bool is_quick = search == Search::quick;
  for (T& entry : uneven)
    entry *= std::uniform_real_distribution<Real<T>>(is_quick ? 0 : -1, is_quick ? 2 : 1)(same_on_all_ranks);
  std::vector<Ascent<T>> ascents;
  // A multiple of the first needs no search of its own.
  std::vector<double> ratios;
  for (const WeightedInverse& inverse : inverses) {
    if (std::isfinite(
            ratios.emplace_back(ratios.empty() ? HUGE_VAL : largest_ratio(inverse, inverses[0], 1.01))))
      continue;
    ascents.emplace_back(inverse, is_quick ? std::vector<T>() : even, 8);
    ascents.emplace_back(inverse, uneven, is_quick ? 2 : 8);
  }
  const auto goes_on = [](const Ascent<T>& ascent) {
    return ascent.wants(Op::none) || ascent.wants(Op::adjoint);
  };
  std::vector<T> columns;
  columns.reserve(n * ascents.size());
  for (Op op = Op::none; std::ranges::any_of(ascents, goes_on);
       op = op == Op::none ? Op::adjoint : Op::none) {
    columns.clear();
    for (const Ascent<T>& ascent : ascents) {
      if (ascent.wants(op)) ascent.append_side(columns);
    }
    if (!columns.empty()) solve(columns, op);
    for (std::size_t taken = 0; Ascent<T> & ascent : ascents) {
      if (ascent.wants(op)) ascent.take(std::span(columns).subspan(n * taken++, n));
    }
  }
  std::vector<double> bounds;
  for (std::size_t k = 0; const double ratio : ratios) {
    bounds.push_back(std::isfinite(ratio) ? ratio * bounds[0]
                                          : std::max(ascents[k].bound(), ascents[k + 1].bound()));
    k += std::isfinite(ratio) ? 0 : 2;
  }
  return bounds;
}

#define TEGULA_INSTANTIATE(T)                                                                           \
  template std::vector<double> estimate_norms(const std::vector<WeightedInverse>&, const HostSolve<T>&, \
                                              Search);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
