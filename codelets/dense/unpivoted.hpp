#pragma once

// The codelets of LU and LDL without pivoting, in the manner of dense.hpp. A `symmetry` is the transpose or
// the adjoint, whichever leaves the matrix as it is, and stands for ᴴ below. The tiles of one task are seen
// alike.

#include "codelets/blas/halving.hpp"
#include "codelets/dense/eliminator.hpp"
#include "codelets/dense/inversion.hpp"
#include "core/device/scratch.hpp"

namespace tegula::detail {

/// A square, cut in four at a multiple of what is eliminated whole.
template <class T>
struct Quarters {
  explicit Quarters(Block<T> a)
      : half(half_of(a.rows(), largest_eliminated)),
        rest(a.rows() - half),
        first{a.part(0, 0, half, half)},
        below{a.part(half, 0, rest, half)},
        beside{a.part(0, half, half, rest)},
        last{a.part(half, half, rest, rest)} {}

  int half;
  int rest;
  InOut<T> first;
  InOut<T> below;
  InOut<T> beside;
  InOut<T> last;
};

template <class T>
In<T> as_input(const Block<T>& block) {
  return {block.read_only()};
}

/// a = l u, with a unit diagonal in l. The second tile takes the Pivots.
template <class T>
struct UnpivotedGetrf {
  static constexpr const char* name = "getrf";
  static double flops(InOut<T> a, Out<double> /*pivots*/) {
    return multiply_add_flops<T> * a.size() * a.rows() / 3;
  }

  template <class Device>
  static void run(Device& device, InOut<T> a, Out<double> pivots) {
    factor(device, a);
    Entrywise<Device, T>::check_pivots(device, a.read_only(), nullptr,
                                       reinterpret_cast<Pivots*>(pivots.data));
  }

  template <class Device>
  static void factor(Device& device, Block<T> whole) {
    if (whole.rows() <= largest_eliminated)
      return Eliminator<Device, T>::eliminate(device, std::nullopt, whole);
    const Quarters<T> a(whole);
    factor(device, a.first);
    Trsm<T>::run(device, Side::right, Triangle::upper, as_input(a.first), a.below);
    Trsm<T>::run(device, Side::left, unit_lower, as_input(a.first), a.beside);
    Gemm<T>::run(device, -1, as_input(a.below), as_input(a.beside), 1, a.last);
    factor(device, a.last);
  }
};

/// w = a l⁻ᴴ and a = w d⁻¹, for a tile that holds l and d.
template <class T>
struct LdlSolve {
  static constexpr const char* name = "trsm";
  static double flops(Orientation /*symmetry*/, In<T> l, InOut<T> a, Out<T> /*w*/) {
    return multiply_add_flops<T> * a.size() * l.rows() / 2;
  }

  template <class Device>
  static void run(Device& device, Orientation symmetry, In<T> l, InOut<T> a, Out<T> w) {
    Trsm<T>::run(device, Side::right, unit_upper, l.seen(symmetry), a);
    Entrywise<Device, T>::add(device, 1, a.read_only(), {}, 0, w);
    Entrywise<Device, T>::divide(device, l, a.seen(as_transpose));
  }
};

/// c = c − l wᴴ, in the lower triangle. BLAS has that only as the mean of l wᴴ and w lᴴ, which are equal.
template <class T>
struct LdlUpdate {
  static constexpr const char* name = is_complex<T> ? "her2k" : "syr2k";
  static double flops(Orientation /*symmetry*/, In<T> l, In<T> w, InOut<T> c) {
    return Her2k<T>::flops(1, l, w, c);
  }

  template <class Device>
  static void run(Device& device, Orientation symmetry, In<T> l, In<T> w, InOut<T> c) {
    if (symmetry.conjugated) return Her2k<T>::run(device, -0.5, l, w, c);
    Blas<Device, T>::syr2k(device, c.orientation(Triangle::lower), -0.5, l, w, c.seen(c.orientation));
  }
};

/// a = l d lᴴ, in the lower triangle, with d in place of l's unit diagonal. The second tile takes the Pivots.
template <class T>
struct LdlFactor {
  static constexpr const char* name = "ldl";
  static double flops(Orientation /*symmetry*/, InOut<T> a, Out<double> pivots) {
    return Potrf<T>::flops(a, pivots);
  }

  template <class Device>
  static void run(Device& device, Orientation symmetry, InOut<T> a, Out<double> pivots) {
    factor(device, symmetry, a);
    Entrywise<Device, T>::check_pivots(device, a.read_only(), nullptr,
                                       reinterpret_cast<Pivots*>(pivots.data));
  }

  template <class Device>
  static void factor(Device& device, Orientation symmetry, Block<T> whole) {
    if (whole.rows() <= largest_eliminated) return Eliminator<Device, T>::eliminate(device, symmetry, whole);
    const Quarters<T> a(whole);
    factor(device, symmetry, a.first);
    const Out<T> w{
        scratch_block<T>(device, a.below.stored_rows, a.below.stored_columns).seen(whole.orientation)};
    LdlSolve<T>::run(device, symmetry, as_input(a.first), a.below, w);
    LdlUpdate<T>::run(device, symmetry, as_input(a.below), as_input(w), a.last);
    factor(device, symmetry, a.last);
  }
};

template <class T>
inline constexpr UnpivotedGetrf<T> unpivoted_getrf;
template <class T>
inline constexpr LdlFactor<T> ldl_factor;
template <class T>
inline constexpr LdlSolve<T> ldl_solve;
template <class T>
inline constexpr LdlUpdate<T> ldl_update;

}  // namespace tegula::detail
