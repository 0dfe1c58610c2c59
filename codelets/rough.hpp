#pragma once

// The panel of a factorization with rough updates, and the solves with it. Its triangular solves are products
// too, with the inverses of the diagonal tiles. Tiles are as stored, and lower.

#include "tegula/codelets/rough_blas.hpp"
#include "tegula/core/scratch.hpp"

namespace tegula::detail {

/// Replaces the lower triangle of l by its inverse, with zeros above it, and rounds that into w.
template <class T>
struct InvertAndRound {
  static constexpr const char* name = "trtri";
  static double flops(InOut<T> l, Out<Rough<T>> /*w*/) {
    return multiply_add_flops<T> * l.size() * l.rows() / 6;
  }

  template <class Device>
  static void run(Device& device, InOut<T> l, Out<Rough<T>> w) {
    const Block<T> inverse = scratch_block<T>(device, l.rows(), l.columns());
    Blas<Device, T>::trtri(device, Triangle::lower, l.read_only(), inverse);
    Entrywise<Device, T>::add(device, 1, inverse.read_only(), {}, 0, l);
    RoughBlas<Device, T>::round(device, inverse.read_only(), w);
  }
};

/// a = a wᴴ, which is then rounded into `copy`.
template <class T>
struct DivideAndRound {
  static constexpr const char* name = "trsm";
  static double flops(In<Rough<T>> w, InOut<T> a, Out<Rough<T>> /*copy*/) {
    return multiply_add_flops<T> * a.size() * w.rows() / 2;
  }

  template <class Device>
  static void run(Device& device, In<Rough<T>> w, InOut<T> a, Out<Rough<T>> copy) {
    using Routines = RoughBlas<Device, T>;
    Routines::round(device, a.read_only(), copy);
    Routines::gemm(device, 1, copy.read_only(), w.seen(as_adjoint<T>), 0, a);
    Routines::round(device, a.read_only(), copy);
  }
};

/// b = w b, for a whole tile w that may be seen as its adjoint.
template <class T>
struct ApplyInverse {
  static constexpr const char* name = "trmm";
  static double flops(In<T> w, InOut<T> b) { return multiply_add_flops<T> * b.size() * w.rows() / 2; }

  template <class Device>
  static void run(Device& device, In<T> w, InOut<T> b) {
    const Block<T> given = scratch_block<T>(device, b.rows(), b.columns());
    Entrywise<Device, T>::add(device, 1, b.read_only(), {}, 0, given);
    (b.columns() == 1 ? Blas<Device, T>::gemv : Blas<Device, T>::gemm)(device, 1, w, given.read_only(), 0, b);
  }
};

template <class T>
inline constexpr InvertAndRound<T> invert_and_round;
template <class T>
inline constexpr DivideAndRound<T> divide_and_round;
template <class T>
inline constexpr ApplyInverse<T> apply_inverse;

}  // namespace tegula::detail
