#pragma once

// A core's arithmetic on fronts so small that a call of the BLAS would take longer than their work. A panel
// has the pivots' square on top.

#include <cmath>
#include <cstring>
#include <limits>

#include "codelets/blas/blas.hpp"
#include "tiles/fronts/group_layout.hpp"

namespace tegula::detail {

inline constexpr int most_pivots_by_loops = pivot_run;
template <class T>
inline constexpr double most_products_by_loops = is_complex<T> ? 2e3 : 4e5;

/// OpenBLAS takes one lock for each call, so with many cores its short calls wait for each other.
template <class T>
bool is_inverted_by_loops(int pivots, int height) {
  return Index{pivots} * height * height <= (is_complex<T> ? 20'000 : 100'000);
}

/// The entries of a panel, or for loops those of the whole front.
template <class T>
Index room_to_invert(const SmallFront& front) {
  return Index{front.height()} *
         (is_inverted_by_loops<T>(front.pivots, front.height()) ? front.height() : front.pivots);
}

/// Calls `work(pivots)`, with a constant for the number that a narrow band's fronts have, so that loops
/// unroll.
void with_pivots(int pivots, const auto& work) {
  pivots == usual_pivots ? work(std::integral_constant<int, usual_pivots>{}) : work(pivots);
}

/// y −= Σ factor(k) × column k of a, for `count` columns of this length.
template <class T>
void subtract_columns(T* __restrict y, int length, const T* __restrict a, Index ld, int count,
                      const auto& factor) {
  int k = 0;
  for (; k + 4 <= count; k += 4, a += 4 * ld) {
    const std::array<T, 4> f{factor(k), factor(k + 1), factor(k + 2), factor(k + 3)};
    for (int i = 0; i < length; ++i) {
      y[i] -= plain_product(a[i], f[0]) + plain_product(a[i + ld], f[1]) +
              (plain_product(a[i + 2 * ld], f[2]) + plain_product(a[i + 3 * ld], f[3]));
    }
  }
  for (; k < count; ++k, a += ld) {
    const T f = factor(k);
    for (int i = 0; i < length; ++i) y[i] -= plain_product(a[i], f);
  }
}

/// aᴴ x
template <class T>
T dot_product(const T* a, const T* x, int length) {
  std::array<T, 4> sums{};
  int i = 0;
  for (; i + 4 <= length; i += 4) {
    for (int lane = 0; lane < 4; ++lane) sums[lane] += plain_product(conjugate(a[i + lane]), x[i + lane]);
  }
  T rest{};
  for (; i < length; ++i) rest += plain_product(conjugate(a[i]), x[i]);
  return (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest;
}

/// Gathers the Pivots of many fronts, with a logarithm for many pivots.
class PivotTally {
 public:
  void add(double pivot) {
    // No square root of a double takes such a product out of range.
    constexpr double far = 1e100;
    if (!(pivot > 0 && pivot < HUGE_VAL) && pivots_.first_bad == 0)
      pivots_.first_bad = static_cast<double>(count_ + 1);
    ++count_;
    product_ *= pivot;
    if (product_ > far || product_ < 1 / far)
      pivots_.sum_of_logarithms += std::log(std::exchange(product_, 1));
  }
  [[nodiscard]] Pivots result() const {
    return {pivots_.first_bad, pivots_.sum_of_logarithms + std::log(product_)};
  }

 private:
  Pivots pivots_;
  Index count_ = 0;
  double product_ = 1;
};

/// Fill that fades along a chain could stay subnormal, and slow, for ever. No row of a factor is shorter than
/// the root of the least normal number.
template <class R>
R flushed(R value) {
  return std::abs(value) < std::numeric_limits<R>::min() ? 0 : value;
}

template <class T>
Real<T> pivot_from(T square) {
  return std::real(square) > 0 ? std::sqrt(std::real(square)) : std::numeric_limits<Real<T>>::quiet_NaN();
}

/// Cholesky's method, column by column from the left.
template <class T>
void factor_panel(Block<T> a, int pivots) {
  const Index ld = a.ld;
  for (int j = 0; j < pivots; ++j) {
    T* column = a.data + j + j * ld;
    const int length = a.stored_rows - j;
    subtract_columns(column, length, a.data + j, ld, j, [&](int k) { return conjugate(a.data[j + k * ld]); });
    const Real<T> pivot = pivot_from(column[0]);
    const Real<T> scale = 1 / pivot;
    auto* parts = reinterpret_cast<Real<T>*>(column);
    for (int i = 0; i < parts_in<T> * length; ++i) parts[i] = flushed(parts[i] * scale);
    column[0] = pivot;
  }
}

/// The same for a known width, in registers: the pivots' square, and then the other rows side by side.
template <class T, int pivots>
void factor_panel(Block<T> a, std::integral_constant<int, pivots> /*width*/) requires(!is_complex<T>) {
  const Index ld = a.ld;
  std::array<std::array<T, pivots>, pivots>
      l;  // NOLINT(cppcoreguidelines-pro-type-member-init): set before use
#pragma GCC unroll 8
  for (int j = 0; j < pivots; ++j) {
#pragma GCC unroll 8
    for (int i = j; i < pivots; ++i) {
      T entry = a.data[i + j * ld];
#pragma GCC unroll 8
      for (int k = 0; k < j; ++k) entry -= l[i][k] * l[j][k];
      a.data[i + j * ld] = entry = i == j ? pivot_from(entry) : entry * l[j][j];
      l[i][j] = i == j ? 1 / entry : entry;
    }
  }
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (int i = pivots; i < a.stored_rows; ++i) {
    std::array<T, pivots> row{};
#pragma GCC unroll 8
    for (int j = 0; j < pivots; ++j) {
      T entry = a.data[i + j * ld];
#pragma GCC unroll 8
      for (int k = 0; k < j; ++k) entry -= row[k] * l[j][k];
      row[j] = entry * l[j][j];
      a.data[i + j * ld] = flushed(row[j]);
    }
  }
}

/// Sets a piece of c = −l wᵀ that is 4 columns wide, in registers.
template <int vectors, class T>
void set_update_piece(Block<const T> l, Block<const T> w, int top, int left, Block<T> c) {
  using Vector [[gnu::vector_size(4 * sizeof(T))]] = T;
  Vector sums[4][vectors] = {};  // NOLINT(modernize-avoid-c-arrays): std::array would drop the attribute
  const T* column = l.data;
  const T* factors = w.data + left;
  for (int k = 0; k < l.stored_columns; ++k, column += l.ld, factors += w.ld) {
#pragma GCC unroll 3
    for (int v = 0; v < vectors; ++v) {
      Vector rows;
      std::memcpy(&rows, column + top + 4 * v, sizeof rows);
#pragma GCC unroll 4
      for (int j = 0; j < 4; ++j) sums[j][v] -= rows * factors[j];
    }
  }
#pragma GCC unroll 4
  for (int j = 0; j < 4; ++j) {
#pragma GCC unroll 3
    for (int v = 0; v < vectors; ++v) {
      const Vector sum = sums[j][v];
      std::memcpy(c.data + top + 4 * v + Index{left + j} * c.ld, &sum, sizeof sum);
    }
  }
}

/// c = −l symmetry(w), in the lower triangle. It may write to the other one too.
template <class T>
void set_update(Block<const T> l, Block<const T> w, Orientation symmetry, Block<T> c) {
  const int n = c.stored_rows;
  if constexpr (!is_complex<T>) {
    // The last pieces overlap the others, and set some entries again.
    for (int j = 0; n >= 4 && j < n; j += 4) {
      const int left = std::min(j, n - 4);
      int top = left;
      for (; top + 12 <= n; top += 12) set_update_piece<3>(l, w, top, left, c);
      if (n - top > 4 && n >= 8) {
        set_update_piece<2>(l, w, std::min(top, n - 8), left, c);
        top += 8;
      }
      for (; top < n; top += 4) set_update_piece<1>(l, w, std::min(top, n - 4), left, c);
    }
    if (n >= 4) return;
  }
  for (int j = 0; j < n; ++j) {
    T* column = c.data + j + Index{j} * c.ld;
    std::fill_n(column, n - j, T{});
    subtract_columns(column, n - j, l.data + j, l.ld, l.stored_columns,
                     [&](int k) { return symmetry(w.data[j + Index{k} * w.ld]); });
  }
}

/// x = l₁₁⁻¹ x, and then y = −l₂₁ x.
template <class T>
void solve_forward(Block<const T> l, T* __restrict x, T* __restrict y, auto pivots) {
  const T* column = l.data;
  for (int j = 0; j < pivots; ++j, column += l.ld) {
    const T known = x[j] *= 1 / std::real(column[j]);
    for (int i = j + 1; i < pivots; ++i) x[i] -= plain_product(column[i], known);
  }
  std::fill_n(y, l.stored_rows - pivots, T{});
  subtract_columns(y, l.stored_rows - pivots, l.data + pivots, l.ld, pivots, [&](int k) { return x[k]; });
}

/// x = l₁₁⁻ᴴ (x − l₂₁ᴴ y)
template <class T>
void solve_backward(Block<const T> l, T* __restrict x, const T* y, auto pivots) {
  for (int j = 0; j < pivots; ++j)
    x[j] -= dot_product(l.data + pivots + Index{j} * l.ld, y, l.stored_rows - pivots);
  for (int i = pivots - 1; i >= 0; --i) {
    const T known = x[i] *= 1 / std::real(l.data[i + Index{i} * l.ld]);
    for (int j = 0; j < i; ++j) x[j] -= plain_product(conjugate(l.data[i + Index{j} * l.ld]), known);
  }
}

/// Takahashi's recurrence. x is the whole front, both triangles, and has the inverse in its other rows. It
/// gets the rest, column by column from the right.
template <class T>
void invert_front(Block<const T> l, Block<T> x) {
  for (int j = l.stored_columns - 1; j >= 0; --j) {
    const int length = l.stored_rows - j - 1;
    const T* below = l.data + j + 1 + Index{j} * l.ld;
    const Real<T> scale = 1 / std::real(below[-1]);
    T* column = x.data + j + 1 + Index{j} * x.ld;
    std::fill_n(column, length, T{});
    subtract_columns(column, length, column + x.ld, x.ld, length, [&](int k) { return below[k] * scale; });
    column[-1] = scale * (scale - std::real(dot_product(below, column, length)));
    for (int i = 0; i < length; ++i) column[Index{i + 1} * x.ld - 1] = conjugate(column[i]);
  }
}

}  // namespace tegula::detail
