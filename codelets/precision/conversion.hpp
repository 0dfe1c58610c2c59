#pragma once

// The codelets that scale the rows and columns of a matrix, and may round it to single precision.

#include <optional>

#include "codelets/blas/blas.hpp"

namespace tegula::detail {

template <class Device, class T>
struct DiagonalRoots {
  static void roots(Device& device, Block<const T> a, Block<T> roots, Block<T> inverse_roots);
};

template <class Device, class T, class To>
struct Conversion {
  using Input = Block<const T>;

  /// Weights are real columns, and `columns` may be empty. a may be seen in any way, or be b. Given a shift,
  /// it is a diagonal tile, and b gets zeros above its diagonal.
  static void convert(Device& device, Input rows, Input a, Input columns, std::optional<double> shift,
                      Block<To> b);
};

#define TEGULA_FOR_EACH_CONVERSION(prefix, Device)                             \
  prefix struct DiagonalRoots<Device, double>;                                 \
  prefix struct DiagonalRoots<Device, std::complex<double>>;                   \
  prefix struct Conversion<Device, float, float>;                              \
  prefix struct Conversion<Device, double, float>;                             \
  prefix struct Conversion<Device, double, double>;                            \
  prefix struct Conversion<Device, std::complex<float>, std::complex<float>>;  \
  prefix struct Conversion<Device, std::complex<double>, std::complex<float>>; \
  prefix struct Conversion<Device, std::complex<double>, std::complex<double>>;
TEGULA_FOR_EACH_CONVERSION(extern template, Cpu)
TEGULA_FOR_EACH_CONVERSION(extern template, Gpu)

/// The square roots of a's diagonal, and their reciprocals.
template <class T>
struct Roots {
  static constexpr const char* name = "roots";
  static double flops(In<T> a, Out<T> /*roots*/, Out<T> /*inverse_roots*/) { return 2.0 * a.rows(); }

  template <class Device>
  static void run(Device& device, In<T> a, Out<T> roots, Out<T> inverse_roots) {
    DiagonalRoots<Device, T>::roots(device, a, roots, inverse_roots);
  }
};

/// b = diag(rows) a diag(columns), and, in the lower triangle of a diagonal tile, + shift I.
template <class T, class To = Single<T>>
struct Convert {
  static constexpr const char* name = "convert";
  static double flops(In<T> /*rows*/, In<T> a, In<T> /*columns*/, std::optional<double> /*shift*/,
                      Out<To> /*b*/) {
    return (is_complex<T> ? 4 : 2) * a.size();
  }

  template <class Device>
  static void run(Device& device, In<T> rows, In<T> a, In<T> columns, std::optional<double> shift,
                  Out<To> b) {
    Conversion<Device, T, To>::convert(device, rows, a, columns, shift, b);
  }
};

/// b = diag(rows) b, for b as it is stored.
template <class T>
struct Weigh {
  static constexpr const char* name = "scale";
  static double flops(In<T> /*rows*/, InOut<T> b) { return parts_in<T> * b.size(); }

  template <class Device>
  static void run(Device& device, In<T> rows, InOut<T> b) {
    Conversion<Device, T, T>::convert(device, rows, b.read_only(), {}, std::nullopt, b);
  }
};

template <class T>
inline constexpr Weigh<T> weigh;
template <class T>
inline constexpr Roots<T> diagonal_roots;
template <class T, class To>
inline constexpr Convert<T, To> convert;

}  // namespace tegula::detail
