#pragma once

#include <complex>
#include <concepts>
#include <cstdint>

#include "tegula/export.h"

namespace tegula {

/// A size, or a position counted from 0.
using Index = std::int64_t;

template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::complex<float>> ||
    std::same_as<T, std::complex<double>>;

/// Those of double precision.
template <class T>
concept DoubleScalar = std::same_as<T, double> || std::same_as<T, std::complex<double>>;

/// Where a matrix stands in a product.
enum class Side { left, right };

/// How a matrix enters an operation. The adjoint is the conjugate transpose.
enum class Op { none, transpose, adjoint };

}  // namespace tegula
