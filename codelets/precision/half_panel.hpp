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

/// a = high + low, to 22 bits.
template <class T>
struct Split {
  static constexpr const char* name = "convert";
  static double flops(In<T> /*a*/, Out<Half<T>> /*high*/, Out<Half<T>> /*low*/) { return 0; }

  template <class Device>
  static void run(Device& device, In<T> a, Out<Half<T>> high, Out<Half<T>> low) {
    HalfBlas<Device, T>::round(device, a, high);
    HalfBlas<Device, T>::round(device, a, low, Bits::next);
  }
};

/// c = c − a bᴴ, for an a and a b that are so split. It is nearly as accurate as in single precision.
template <class T>
struct SplitUpdate {
  using Part = In<Half<T>>;

  static constexpr const char* name = "gemm";
  static double flops(Part a_high, Part /*a_low*/, Part /*b_high*/, Part /*b_low*/, InOut<T> c) {
    return multiply_add_flops<T> * c.size() * a_high.columns();
  }

  template <class Device>
  static void run(Device& device, Part a_high, Part a_low, Part b_high, Part b_low, InOut<T> c) {
    const auto subtract = [&](const Part& a, const Part& b, int first, int end) {
      if (first < end)
        HalfBlas<Device, T>::gemm(device, -1, a.part(0, first, a.rows(), end - first),
                                  b.part(0, first, b.rows(), end - first).seen(as_adjoint<T>), 1, c);
    };
    // Tensor cores round each partial sum towards zero, so the large first terms get a short sum of their
    // own.
    const int all = a_high.columns();
    const int large = std::min(all, 256);
    subtract(a_high, b_high, 0, large);
    subtract(a_high, b_high, large, all);
    subtract(a_high, b_low, 0, all);
    subtract(a_low, b_high, 0, all);
  }
};

template <class T>
inline constexpr Round<T> round_copy;
template <class T>
inline constexpr InvertAndRound<T> invert_and_round;
template <class T>
inline constexpr DivideAndRound<T> divide_and_round;

}  // namespace tegula::detail
