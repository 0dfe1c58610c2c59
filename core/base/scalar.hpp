#pragma once

#include <complex>
#include <tuple>
#include <type_traits>

#include "core/base/anywhere.hpp"
#include "tegula/types.hpp"

namespace tegula::detail {

template <class T>
using Real = decltype(std::real(T{}));

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, Real<T>>;

/// The real numbers in a scalar.
template <class T>
inline constexpr int parts_in = is_complex<T> ? 2 : 1;

/// The type of single precision that is real or complex as T is.
template <class T>
using Single = std::conditional_t<is_complex<T>, std::complex<float>, float>;

/// Real operations in one multiplication and one addition.
template <class T>
inline constexpr double multiply_add_flops = is_complex<T> ? 8 : 2;

/// Unlike std::conj, leaves a real number real.
template <class T>
T conjugate(T value) {
  if constexpr (is_complex<T>) return std::conj(value);
  return value;
}

/// Unlike std::complex's product it makes no call to recover infinities, so loops over it are vectorized.
template <class T>
T plain_product(T x, T y) {
  if constexpr (is_complex<T>)
    return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
  return x * y;
}

/// Picks from four things listed in BLAS's order: s, d, c, z.
template <Scalar T, class... Choices>
constexpr auto pick(Choices... choices) {
  constexpr int position = (is_complex<T> ? 2 : 0) + (std::is_same_v<Real<T>, double> ? 1 : 0);
  return std::get<position>(std::tuple{choices...});
}

/// Calls `use` with a scalar of the type at this place in that order.
void with_scalar(int position, const auto& use) {
  if (position < 2) return position == 0 ? use(float{}) : use(double{});
  position == 2 ? use(std::complex<float>{}) : use(std::complex<double>{});
}

}  // namespace tegula::detail

/// Explicit instantiation is the one thing that a template cannot do for a list of types.
#define TEGULA_FOR_EACH_SCALAR(instantiate) \
  instantiate(float) instantiate(double) instantiate(std::complex<float>) instantiate(std::complex<double>)
#define TEGULA_FOR_EACH_DOUBLE(instantiate) instantiate(double) instantiate(std::complex<double>)
