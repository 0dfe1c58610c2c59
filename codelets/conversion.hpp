#pragma once

// The codelets that take a matrix to a unit diagonal in single precision.

#include <optional>

#include "tegula/codelets/blas.hpp"

namespace tegula::detail {

template <class Device, class T>
struct Conversion {
  using Input = Block<const T>;

  static void roots(Device& device, Input a, Block<T> roots, Block<T> inverse_roots);
  /// a may be seen in any way. Given a shift, it is a diagonal tile, and b gets zeros above its diagonal.
  static void convert(Device& device, Input rows, Input a, Input columns, std::optional<double> shift,
                      Block<Single<T>> b);
};

extern template struct Conversion<Cpu, double>;
extern template struct Conversion<Gpu, double>;
extern template struct Conversion<Cpu, std::complex<double>>;
extern template struct Conversion<Gpu, std::complex<double>>;

/// The square roots of a's diagonal, and their reciprocals.
template <class T>
struct Roots {
  static constexpr const char* name = "roots";
  static double flops(In<T> a, Out<T> /*roots*/, Out<T> /*inverse_roots*/) { return 2.0 * a.rows(); }

  template <class Device>
  static void run(Device& device, In<T> a, Out<T> roots, Out<T> inverse_roots) {
    Conversion<Device, T>::roots(device, a, roots, inverse_roots);
  }
};

/// b = diag(rows) a diag(columns), and, in the lower triangle of a diagonal tile, + shift I.
template <class T>
struct Convert {
  static constexpr const char* name = "convert";
  static double flops(In<T> /*rows*/, In<T> a, In<T> /*columns*/, std::optional<double> /*shift*/,
                      Out<Single<T>> /*b*/) {
    return (is_complex<T> ? 4 : 2) * a.size();
  }

  template <class Device>
  static void run(Device& device, In<T> rows, In<T> a, In<T> columns, std::optional<double> shift,
                  Out<Single<T>> b) {
    Conversion<Device, T>::convert(device, rows, a, columns, shift, b);
  }
};

template <class T>
inline constexpr Roots<T> diagonal_roots;
template <class T>
inline constexpr Convert<T> convert;

}  // namespace tegula::detail
