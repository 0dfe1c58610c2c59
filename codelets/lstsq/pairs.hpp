#pragma once

// Twice the working precision: a number is the sum of a high and a low part. An array of such vectors has two
// columns for each, the high parts first.

#include "core/device/device_block.hpp"

namespace tegula::detail {

/// One that the compiler cannot fuse with a later addition.
template <class R>
TEGULA_ANYWHERE R rounded_product(R x, R y) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(R) == sizeof(float)) {
    return __fmul_rn(x, y);
  } else {
    return __dmul_rn(x, y);
  }
#else
  return x * y;
#endif
}

template <class R>
struct RealPair {
  R high = 0;
  R low = 0;

  /// Knuth's two-sum finds what the addition loses.
  TEGULA_ANYWHERE void add(RealPair term) {
    const R sum = high + term.high;
    const R taken = sum - high;
    low += ((high - (sum - taken)) + (term.high - taken)) + term.low;
    high = sum;
  }
  [[nodiscard]] TEGULA_ANYWHERE RealPair times(R factor) const {
    const R product = rounded_product(factor, high);
    return {product, std::fma(factor, low, std::fma(factor, high, -product))};
  }
  /// With a high part that is the sum, rounded.
  [[nodiscard]] TEGULA_ANYWHERE RealPair normalized() const {
    RealPair sum{high, 0};
    sum.add({low, 0});
    return sum;
  }
};

template <class T>
struct Pair {
  RealPair<Real<T>> re;
  RealPair<Real<T>> im;

  static TEGULA_ANYWHERE Pair of(Number<T> high, Number<T> low = {}) {
    return {{high.re, low.re}, {high.im, low.im}};
  }
  /// Entry i of vector j.
  static TEGULA_ANYWHERE Pair at(const DeviceBlock<T>& vectors, int i, int j) {
    return of(vectors.get(i, 2 * j), vectors.get(i, 2 * j + 1));
  }

  TEGULA_ANYWHERE void add(Pair term) {
    re.add(term.re);
    if (is_complex<T>) im.add(term.im);
  }
  TEGULA_ANYWHERE void subtract_product(Number<T> a, Pair x) {
    re.add(x.re.times(-a.re));
    if (!is_complex<T>) return;
    re.add(x.im.times(a.im));
    im.add(x.im.times(-a.re));
    im.add(x.re.times(-a.im));
  }
  [[nodiscard]] TEGULA_ANYWHERE Pair normalized() const { return {re.normalized(), im.normalized()}; }
  [[nodiscard]] T rounded() const {
    if constexpr (is_complex<T>) {
      return {re.high + re.low, im.high + im.low};
    } else {
      return re.high + re.low;
    }
  }
  /// Adds this to entry i of vector j.
  TEGULA_ANYWHERE void add_to(const DeviceBlock<T>& vectors, int i, int j) const {
    Pair sum = at(vectors, i, j);
    sum.add(*this);
    sum = sum.normalized();
    vectors.set(i, 2 * j, {sum.re.high, sum.im.high});
    vectors.set(i, 2 * j + 1, {sum.re.low, sum.im.low});
  }
};

/// The vectors, rounded to the working precision.
template <class T>
Block<T> high_parts(Block<T> pairs) {
  return {pairs.data, pairs.rows(), pairs.columns() / 2, 2 * pairs.ld, {}};
}

}  // namespace tegula::detail
