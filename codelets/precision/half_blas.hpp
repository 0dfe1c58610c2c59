#pragma once

// Products of single precision whose factors keep 11 bits, which tensor cores run ten times as fast.

#include <cstdint>

#include "codelets/blas/blas.hpp"

namespace tegula::detail {

/// An entry of such a factor, times `half_scale`: in FP16, or, since cuBLAS has no complex FP16, in FP32
/// that is read as TF32.
template <class T>
struct Half {
  std::conditional_t<is_complex<T>, T, std::uint16_t> bits;
};

template <class T>
inline constexpr bool is_complex<Half<T>> = is_complex<T>;

/// FP16 then holds what matters of a factor whose entries are at most 1, and of its diagonal tiles' inverses.
inline constexpr float half_scale = 16;
inline constexpr double half_roundoff = 0x1p-11;

/// The 11 bits that rounding keeps, or the next 11.
enum class Bits { leading, next };

template <class Device, class T>
struct HalfBlas {
  using Input = Block<const Half<T>>;

  /// Both are as stored.
  static void round(Device& device, Block<const T> a, Block<Half<T>> b, Bits bits = Bits::leading);
  static void gemm(Device& device, T alpha, Input a, Input b, T beta, Block<T> c);
  /// There is no faster way than to write both triangles.
  static void herk(Device& device, Triangle /*triangle*/, Real<T> alpha, Input a, Real<T> beta, Block<T> c) {
    gemm(device, alpha, a, a.seen(as_adjoint<T>), beta, c);
  }
};

extern template struct HalfBlas<Cpu, float>;
extern template struct HalfBlas<Gpu, float>;
extern template struct HalfBlas<Cpu, std::complex<float>>;
extern template struct HalfBlas<Gpu, std::complex<float>>;

/// The routines whose results are of type T, and whose factors of type Factor.
template <class Device, class T, class Factor>
using BlasFor = std::conditional_t<std::is_same_v<T, Factor>, Blas<Device, T>, HalfBlas<Device, T>>;

}  // namespace tegula::detail
