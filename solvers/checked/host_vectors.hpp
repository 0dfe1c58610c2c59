#pragma once

// Vectors that every rank holds whole, one after the other and in the user's numbering.

#include <cmath>
#include <random>
#include <vector>

#include "core/runtime/context.hpp"
#include "solvers/checked/backward_error.hpp"
#include "solvers/operations/arguments.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula::detail {

/// It waits.
template <class T>
std::vector<T> whole_of(const Tiles<T>& x) {
  std::vector<T> whole;
  x.context()->communicator().together([&] { whole.resize(x.rows().entries() * x.columns().entries()); });
  as_matrix(x.rows().reordered() ? recut(x, Partition(x.rows().starts()), x.columns()) : x)
      .copy_to(whole.data(), x.rows().entries());
  return whole;
}

/// Entry i of each is uniform within ±sizes[i] / divisor.
template <class T>
std::vector<T> random_vectors(const std::vector<double>& sizes, Index count, double divisor = 1) {
  std::vector<T> vectors(sizes.size() * count);
  std::mt19937 same_on_all_ranks(1);
  for (std::size_t k = 0; k < vectors.size(); ++k)
    vectors[k] = static_cast<Real<T>>(std::uniform_real_distribution(-1.0, 1.0)(same_on_all_ranks) / divisor *
                                      sizes[k % sizes.size()]);
  return vectors;
}

/// Multiplies each vector by 2 to the power of its exponent, or of minus that.
template <class T>
void scale_columns(std::vector<T>& vectors, const std::vector<int>& exponents, int sign = 1) {
  auto* part = reinterpret_cast<Real<T>*>(vectors.data());
  const std::size_t parts = vectors.size() * parts_in<T> / std::max<std::size_t>(exponents.size(), 1);
  for (const int exponent : exponents) {
    const Real<T> power = std::ldexp(Real<T>{1}, sign * exponent);
    const bool is_in_range = std::isnormal(power);
    for (const auto* end = part + parts; part != end; ++part)
      *part = is_in_range ? *part * power : std::ldexp(*part, sign * exponent);
  }
}

/// Undoes that for the answers to scaled right-hand sides, and gives the relative error that the ends of T's
/// range cost the worst of them.
template <class T>
double unscale_answers(std::vector<T>& x, const std::vector<int>& exponents) {
  const Index n = std::ssize(x) / std::max<Index>(std::ssize(exponents), 1);
  const std::vector<double> before = column_norms(Join::maximum, x, n);
  scale_columns(x, exponents, -1);
  const std::vector<double> after = column_norms(Join::maximum, x, n);
  double error = 0;
  for (std::size_t j = 0; j < after.size(); ++j) {
    if (!std::isfinite(after[j])) return HUGE_VAL;
    if (before[j] > 0) error = std::max(error, std::numeric_limits<Real<T>>::denorm_min() / after[j]);
  }
  return error;
}

}  // namespace tegula::detail
