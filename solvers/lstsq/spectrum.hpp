#pragma once

// What a factor of the normal equations shows of the singular values of a tall matrix B.

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "core/base/scalar.hpp"
#include "tegula/lstsq.hpp"

namespace tegula::detail {

template <class T>
inline constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

/// Rounding alone leaves a zero singular value at several ε.
template <class T>
double relative_threshold(const LstsqOptions& options) {
  return options.threshold.value_or(64 * epsilon<T>);
}

/// It overwrites columns that follow each other, and that are the same on all ranks.
template <class T>
using HostOperator = std::function<void(std::vector<T>&)>;

/// Estimates for B diag(weights), which lie within the true range.
struct SingularValues {
  std::vector<double> weights;
  double largest = 0;
  double smallest = 0;

  [[nodiscard]] double condition() const { return smallest > 0 ? largest / smallest : HUGE_VAL; }
};

struct Spectrum {
  /// With columns of norm 1, which is what rounding sees.
  SingularValues scaled;
  /// Those that decide the rank: the same, or those of the user's matrix divided by `unit`.
  SingularValues judged;
  bool is_scaled = false;
  long double unit = 1;

  /// An estimate may be this far from the truth.
  static constexpr double doubt = 3;
  [[nodiscard]] bool has_full_rank(double threshold) const {
    return doubt * threshold * judged.condition() < 1;
  }
};

/// Only its weights, for columns that have these norms after they were multiplied by 2 to those powers.
template <class T>
Spectrum weights_for(const std::vector<double>& norms, const std::vector<int>& exponents,
                     const LstsqOptions& options);

/// By a few steps of the power method with Bᴴ B, or with its inverse, for all of them at once.
template <class T>
void estimate_largest(const HostOperator<T>& multiply, const std::vector<SingularValues*>& all);
template <class T>
void estimate_smallest(const HostOperator<T>& solve, const std::vector<SingularValues*>& all);

/// Multiplies entry i of each column by weight i.
template <class T>
void weigh_rows(std::span<T> columns, const std::vector<double>& weights) {
  for (std::size_t top = 0; top < columns.size(); top += weights.size()) {
    for (std::size_t i = 0; i < weights.size(); ++i) columns[top + i] *= static_cast<Real<T>>(weights[i]);
  }
}

/// Of one column, with entry i times weight i to the power of 1 or −1.
template <class T>
double weighted_norm(const T* column, const std::vector<double>& weights, int power = 1) {
  long double squares = 0;
  for (const double weight : weights) {
    const auto entry = static_cast<std::complex<long double>>(*column++);
    squares += std::norm(power > 0 ? entry * static_cast<long double>(weight)
                                   : entry / static_cast<long double>(weight));
  }
  return static_cast<double>(std::sqrt(squares));
}

}  // namespace tegula::detail
