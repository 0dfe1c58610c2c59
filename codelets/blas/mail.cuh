#pragma once

#include "core/device/device_math.cuh"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {

/// A value passes between thread blocks through memory whose bits are all set at first, so that it is its own
/// signal. A flag and a fence would double the delay.
template <class T>
struct Mail {
  using Bits = std::conditional_t<sizeof(Real<T>) == sizeof(long long), long long, int>;
  static constexpr Bits empty = -1;

  Bits parts[parts_in<T>];

  __device__ void post(Number<T> value) volatile {
    for (int part = 0; part < parts_in<T>; ++part) {
      Bits bits = 0;
      memcpy(&bits, part == 0 ? &value.re : &value.im, sizeof bits);
      // That pattern is a NaN, and so is its neighbour.
      parts[part] = bits == empty ? empty - 1 : bits;
    }
  }
  /// Whether it has come.
  __device__ bool look(Number<T>& value) const volatile {
    const Bits re = parts[0];
    const Bits im = is_complex<T> ? parts[parts_in<T> - 1] : 0;
    memcpy(&value.re, &re, sizeof re);
    memcpy(&value.im, &im, sizeof im);
    return re != empty && im != empty;
  }
  [[nodiscard]] __device__ Number<T> await() const volatile {
    Number<T> value;
    while (!look(value)) continue;
    return value;
  }
};

/// Those that can wait look less often, or they would hold up the one that cannot. Only the first `sent`
/// values are set.
template <class T, int count>
__device__ void await_all(const volatile Mail<T>* mail, int step, Number<T> (&values)[count], bool can_wait,
                          int sent = count) {
  constexpr unsigned nanoseconds = 500;
  for (;;) {
    int come = 0;
#pragma unroll
    for (int k = 0; k < count; ++k) come += k >= sent || mail[k * step].look(values[k]) ? 1 : 0;
    if (come == count) return;
    if (can_wait) __nanosleep(nanoseconds);
  }
}

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
