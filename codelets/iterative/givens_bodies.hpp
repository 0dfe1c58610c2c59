#pragma once

// The bodies of givens.hpp, for either device.

#include "codelets/iterative/givens.hpp"
#include "codelets/loops/loops.hpp"
#include "core/device/device_block.hpp"

namespace tegula::detail {

template <class T>
struct ScalarRows {
  DeviceBlock<T> rows[longest_run];  // NOLINT(modernize-avoid-c-arrays): std::array is for the host alone
  int count;

  explicit ScalarRows(const auto& tiles) : count(static_cast<int>(tiles.size())) {
    std::ranges::transform(tiles, rows, [](const auto& tile) { return DeviceBlock<T>(tile); });
  }
};

template <class T>
TEGULA_ANYWHERE Number<T> over_or_zero(Number<T> value, double divisor) {
  return divisor == 0 ? Number<T>{} : Number<T>{value.re / divisor, value.im / divisor};
}

// A rotation takes two entries to (conj(c) upper + conj(s) lower, c lower − s upper).
template <class Device, class T>
void Givens<Device, T>::append(Device& device, LeastSquares at, int j, int first, const Run<T>& entries,
                               Block<const T> start, Block<T> problem, ResidualChange<Block<T>> change) {
  using At = LeastSquares;
  const ScalarRows<T> h(entries);
  const DeviceBlock<T> length(start);
  const DeviceBlock<T> all(problem);
  const DeviceBlock<T> kept(change.kept);
  const DeviceBlock<T> gained(change.gained);
  for_each_index(device, problem.columns(), [=] TEGULA_ANYWHERE(int k) {
    for (int i = 0; i < h.count; ++i) all.set(at.entry(first + i, j), k, h.rows[i].get(0, k));
    if (first + h.count < j + 2) return;
    Number<T> upper = all.get(at.entry(0, j), k);
    for (int i = 0; i < j; ++i) {
      const Number<T> lower = all.get(at.entry(i + 1, j), k);
      const Number<T> c = all.get(At::cosine(i), k);
      const Number<T> s = all.get(At::sine(i), k);
      all.set(at.entry(i, j), k, c.conjugated() * upper + s.conjugated() * lower);
      upper = c * lower - s * upper;
    }
    const Number<T> lower = all.get(at.entry(j + 1, j), k);
    const double pivot = std::hypot(upper.magnitude(), lower.magnitude());
    const Number<T> c = over_or_zero(upper, pivot);
    const Number<T> s = over_or_zero(lower, pivot);
    const Number<T> side = j == 0 ? length.get(0, k) : all.get(At::side(j), k);
    all.set(at.entry(j, j), k, {pivot, 0});
    all.set(At::cosine(j), k, c);
    all.set(At::sine(j), k, s);
    all.set(At::side(j), k, c.conjugated() * side);
    all.set(At::side(j + 1), k, (s * side).times(-1));
    kept.set(0, k, s.conjugated() * s);
    gained.set(0, k, (s * c.conjugated() * side).times(-1));
  });
}

template <class Device, class T>
void Givens<Device, T>::solve(Device& device, LeastSquares at, int from, int to, int first, Block<T> problem,
                              const std::vector<Out<T>>& answers) {
  using At = LeastSquares;
  const ScalarRows<T> y(answers);
  const DeviceBlock<T> all(problem);
  for_each_index(device, problem.columns(), [=] TEGULA_ANYWHERE(int k) {
    for (int i = first + y.count - 1; i >= first; --i) {
      Number<T> sum = i >= from ? all.get(At::side(i), k) : Number<T>{};
      for (int j = i + 1; j < to; ++j) sum = sum - all.get(at.entry(i, j), k) * all.get(At::answer(j), k);
      sum = over_or_zero(sum, all.get(at.entry(i, i), k).re);
      all.set(At::answer(i), k, sum);
      y.rows[i - first].set(0, k, sum);
    }
  });
}

}  // namespace tegula::detail
