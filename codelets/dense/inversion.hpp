#pragma once

// The codelets of the selected inverse, in the manner of dense.hpp. The tiles of one task are all seen alike.

#include "codelets/dense/dense.hpp"

namespace tegula::detail {

/// w = l⁻¹ for the lower triangle of l, with zeros above it.
template <class T>
struct Trtri {
  static constexpr const char* name = "trtri";
  static double flops(In<T> l, Out<T> /*w*/) { return multiply_add_flops<T> * l.size() * l.rows() / 6; }

  template <class Device>
  static void run(Device& device, In<T> l, Out<T> w) {
    const Orientation flip = w.orientation;
    Blas<Device, T>::trtri(device, flip(Triangle::lower), l.seen(flip), w.seen(flip));
  }
};

/// g = a w, for the lower triangle of w.
template <class T>
struct Trmm {
  static constexpr const char* name = "trmm";
  static double flops(In<T> a, In<T> w, Out<T> /*g*/) {
    return multiply_add_flops<T> * a.size() * w.rows() / 2;
  }

  template <class Device>
  static void run(Device& device, In<T> a, In<T> w, Out<T> g) {
    const Orientation flip = g.orientation;
    Blas<Device, T>::trmm(device, flipped(Side::right, flip), flip(Triangle::lower), w.seen(flip),
                          a.seen(flip), g.seen(flip));
  }
};

/// c = c + alpha (a bᴴ + b aᴴ), in the lower triangle.
template <class T>
struct Her2k {
  static constexpr const char* name = is_complex<T> ? "her2k" : "syr2k";
  static double flops(Real<T> /*alpha*/, In<T> a, In<T> /*b*/, InOut<T> c) {
    return multiply_add_flops<T> * c.size() * a.columns();
  }

  template <class Device>
  static void run(Device& device, Real<T> alpha, In<T> a, In<T> b, InOut<T> c) {
    Blas<Device, T>::her2k(device, c.orientation(Triangle::lower), alpha, a, b, c.seen(c.orientation));
  }
};

template <class T>
inline constexpr Trtri<T> trtri;
template <class T>
inline constexpr Trmm<T> trmm;
template <class T>
inline constexpr Her2k<T> her2k;

}  // namespace tegula::detail
