#pragma once

/// \file
/// The basic types.

#include <complex>
#include <concepts>
#include <cstdint>

#include "tegula/export.h"

/// All of Tegula's C++ interface.
namespace tegula {

/// A size, or a position counted from 0.
using Index = std::int64_t;

/// The types of entries: `float`, `double`, `std::complex<float>` and `std::complex<double>`.
template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::complex<float>> ||
    std::same_as<T, std::complex<double>>;

/// The types of entries in double precision: `double` and `std::complex<double>`.
template <class T>
concept DoubleScalar = std::same_as<T, double> || std::same_as<T, std::complex<double>>;

/// The side on which a matrix stands in a product.
enum class Side {
  /// The matrix multiplies from the left.
  left,
  /// The matrix multiplies from the right.
  right
};

/// How a matrix enters an operation.
enum class Op {
  /// As it is.
  none,
  /// Transposed.
  transpose,
  /// Transposed and conjugated.
  adjoint
};

}  // namespace tegula
