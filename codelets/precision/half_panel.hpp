#pragma once

// The panel of a factorization with half-precision updates. Cholesky's triangular solves are half-precision
// products too, with the inverse of the diagonal tile. Tiles are as stored.

#include "codelets/precision/half_blas.hpp"
#include "core/device/scratch.hpp"

namespace tegula::detail {

/// w = l⁻¹, rounded, for the lower triangle of l.
template <class T>
struct InvertAndRound {
  static constexpr const char* name = "trtri";
  static double flops(In<T> l, Out<Half<T>> /*w*/) { return multiply_add_flops<T> * l.size() * l.rows() / 6; }

  template <class Device>
  static void run(Device& device, In<T> l, Out<Half<T>> w) {
    const Block<T> inverse = scratch_block<T>(device, l.rows(), l.columns());
    Blas<Device, T>::trtri(device, Triangle::lower, l, inverse);
    HalfBlas<Device, T>::round(device, inverse.read_only(), w);
  }
};

/// a = a wᴴ, which is then rounded into `copy`.
template <class T>
struct DivideAndRound {
  static constexpr const char* name = "trsm";
  static double flops(In<Half<T>> w, InOut<T> a, Out<Half<T>> /*copy*/) {
    return multiply_add_flops<T> * a.size() * w.rows() / 2;
  }

  template <class Device>
  static void run(Device& device, In<Half<T>> w, InOut<T> a, Out<Half<T>> copy) {
    using Routines = HalfBlas<Device, T>;
    Routines::round(device, a.read_only(), copy);
    Routines::gemm(device, 1, copy.read_only(), w.seen(as_adjoint<T>), 0, a);
    Routines::round(device, a.read_only(), copy);
  }
};

/// copy = a, rounded.
template <class T>
struct Round {
  static constexpr const char* name = "convert";
  static double flops(In<T> /*a*/, Out<Half<T>> /*copy*/) { return 0; }

  template <class Device>
  static void run(Device& device, In<T> a, Out<Half<T>> copy) {
    HalfBlas<Device, T>::round(device, a, copy);
  }
};

template <class T>
inline constexpr Round<T> round_copy;
template <class T>
inline constexpr InvertAndRound<T> invert_and_round;
template <class T>
inline constexpr DivideAndRound<T> divide_and_round;

}  // namespace tegula::detail
