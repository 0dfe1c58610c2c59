#pragma once

// The bodies of givens.hpp, for either device.

#include <cmath>

#include "codelets/iterative/givens.hpp"
#include "codelets/loops/loops.hpp"

namespace tegula::detail {

/// A complex number that both devices compute with.
struct PlainNumber {
  double re = 0;
  double im = 0;

  TEGULA_ANYWHERE PlainNumber operator+(PlainNumber z) const { return {re + z.re, im + z.im}; }
  TEGULA_ANYWHERE PlainNumber operator-() const { return {-re, -im}; }
  TEGULA_ANYWHERE PlainNumber operator*(PlainNumber z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
  [[nodiscard]] TEGULA_ANYWHERE PlainNumber over(double x) const {
    return x == 0 ? PlainNumber{} : PlainNumber{re / x, im / x};
  }
  [[nodiscard]] TEGULA_ANYWHERE PlainNumber conj() const { return {re, -im}; }
  [[nodiscard]] TEGULA_ANYWHERE double abs() const { return std::hypot(re, im); }
};

template <class T>
class ScalarRow {
 public:
  ScalarRow() = default;
  explicit ScalarRow(const auto& tile)
      : parts_(reinterpret_cast<double*>(const_cast<T*>(tile.data))), stride_(tile.ld * parts_in<T>) {}

  TEGULA_ANYWHERE PlainNumber operator[](int j) const {
    return {parts_[j * stride_], is_complex<T> ? parts_[j * stride_ + 1] : 0};
  }
  TEGULA_ANYWHERE void set(int j, PlainNumber value) const {
    parts_[j * stride_] = value.re;
    if constexpr (is_complex<T>) parts_[j * stride_ + 1] = value.im;
  }

 private:
  double* parts_ = nullptr;
  Index stride_ = 0;
};

template <class T>
struct ScalarRows {
  ScalarRow<T> rows[longest_run + 1];  // NOLINT(modernize-avoid-c-arrays): std::array is for the host alone

  explicit ScalarRows(const auto& tiles) {
    std::ranges::transform(tiles, rows, [](const auto& tile) { return ScalarRow<T>(tile); });
  }
};

template <class Device, class T>
void Givens<Device, T>::rotate(Device& device, const Run<T>& cosines, const Run<T>& sines,
                               const std::vector<InOut<T>>& column) {
  const ScalarRows<T> c(cosines);
  const ScalarRows<T> s(sines);
  const ScalarRows<T> h(column);
  const auto count = static_cast<int>(cosines.size());
  for_each_index(device, column[0].columns(), [=] TEGULA_ANYWHERE(int j) {
    PlainNumber upper = h.rows[0][j];
    for (int i = 0; i < count; ++i) {
      const PlainNumber lower = h.rows[i + 1][j];
      h.rows[i].set(j, c.rows[i][j].conj() * upper + s.rows[i][j].conj() * lower);
      upper = c.rows[i][j] * lower + -s.rows[i][j] * upper;
    }
    h.rows[count].set(j, upper);
  });
}

template <class Device, class T>
void Givens<Device, T>::clear(Device& device, Block<const T> upper, Block<const T> lower, Block<T> g,
                              NewRotation<Block<T>> results) {
  using Row = ScalarRow<T>;
  const Row above(upper);
  const Row below(lower);
  const Row side(g);
  const NewRotation<Row> out{Row(results.cosine), Row(results.sine),  Row(results.pivot),
                             Row(results.step),   Row(results.spare), Row(results.squared_sine)};
  for_each_index(device, g.columns(), [=] TEGULA_ANYWHERE(int j) {
    const double pivot = std::hypot(above[j].abs(), below[j].abs());
    const PlainNumber cosine = above[j].over(pivot);
    const PlainNumber sine = below[j].over(pivot);
    const PlainNumber step = cosine.conj() * side[j];
    out.cosine.set(j, cosine);
    out.sine.set(j, sine);
    out.pivot.set(j, {pivot, 0});
    out.step.set(j, step);
    out.spare.set(j, -sine * step);
    out.squared_sine.set(j, sine.conj() * sine);
    side.set(j, -sine * side[j]);
  });
}

}  // namespace tegula::detail
