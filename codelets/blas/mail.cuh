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
  /// Those that can wait look less often, or they would hold up the one that cannot.
  [[nodiscard]] __device__ Number<T> await(bool can_wait = false) const volatile {
    constexpr unsigned nanoseconds = 500;
    for (;;) {
      const Bits re = parts[0];
      const Bits im = is_complex<T> ? parts[parts_in<T> - 1] : 0;
      if (re != empty && im != empty) {
        Number<T> value;
        memcpy(&value.re, &re, sizeof re);
        memcpy(&value.im, &im, sizeof im);
        return value;
      }
      if (can_wait) __nanosleep(nanoseconds);
    }
  }
};

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
