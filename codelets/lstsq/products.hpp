#pragma once

// The codelets of a pass over a tall matrix. Residuals are pairs, as they are stored.

#include "codelets/blas/halving.hpp"
#include "codelets/lstsq/pairs.hpp"

namespace tegula::detail {

template <class Device, class T>
struct PairBlas {
  /// y = y − a x, for a as it is stored or as its adjoint.
  static void subtract_product(Device& device, Block<const T> a, Block<const T> x, Block<T> y);
};

TEGULA_BODIES_FOR_EACH_SCALAR(PairBlas)

template <class T>
struct SubtractProduct {
  static constexpr const char* name = "residual";
  static double flops(In<T> a, In<T> x, InOut<T> /*y*/) {
    return multiply_add_flops<T> * a.size() * x.columns() / 2;
  }

  template <class Device>
  static void run(Device& device, In<T> a, In<T> x, InOut<T> y) {
    PairBlas<Device, T>::subtract_product(device, a, x, y);
  }
};

/// r = c, or zero if there is none.
template <class T>
struct StartResidual {
  static constexpr const char* name = "copy";
  static double flops(const std::vector<In<T>>& /*c*/, Out<T> /*r*/) { return 0; }

  template <class Device>
  static void run(Device& device, const std::vector<In<T>>& c, Out<T> r) {
    Entrywise<Device, T>::add(device, 0, {}, {}, 0, r);
    if (!c.empty()) Entrywise<Device, T>::add(device, 1, c[0], {}, 0, high_parts<T>(r));
  }
};

/// Adds the vectors' inner products to the first columns of `sums`, which has their squared norms on its
/// diagonal.
template <class T>
struct AddSquares {
  static constexpr const char* name = "norm";
  static double flops(In<T> r, InOut<T> /*sums*/) {
    return multiply_add_flops<T> * r.size() * r.columns() / 4;
  }

  template <class Device>
  static void run(Device& device, In<T> r, InOut<T> sums) {
    const Block<const T> high = high_parts<const T>(r);
    Blas<Device, T>::gemm(device, 1, high.seen(as_adjoint<T>), high, 1,
                          sums.part(0, 0, high.columns(), high.columns()));
  }
};

/// x = r, rounded, and with each vector multiplied by 2 to the power of its exponent.
template <class T>
struct FinishResidual {
  static constexpr const char* name = "scale";
  static double flops(const std::vector<int>& /*exponents*/, In<T> /*r*/, Out<T> x) { return x.size(); }

  template <class Device>
  static void run(Device& device, const std::vector<int>& exponents, In<T> r, Out<T> x) {
    for (int j = 0; j < x.columns(); ++j) {
      const Block<T> column = x.part(0, j, x.rows(), 1);
      // The whole power may be out of range.
      const int half = exponents[j] / 2;
      Entrywise<Device, T>::add(device, std::ldexp(Real<T>{1}, half), r.part(0, 2 * j, r.rows(), 1), {}, 0,
                                column);
      Entrywise<Device, T>::add(device, 0, {}, {}, std::ldexp(Real<T>{1}, exponents[j] - half), column);
    }
  }
};

/// c += aᴴ a, in the lower triangle at least.
template <class T>
struct AddGram {
  static constexpr const char* name = is_complex<T> ? "herk" : "syrk";
  static double flops(In<T> a, InOut<T> c) { return multiply_add_flops<T> * c.size() * a.rows() / 2; }

  template <class Device>
  static void run(Device& device, In<T> a, InOut<T> c) {
    const Block<const T> across = a.seen(as_adjoint<T>);
    if constexpr (std::is_same_v<Device, Cpu>) {
      Blas<Cpu, T>::herk(device, Triangle::lower, 1, across, 1, c);
    } else {
      // Unlike its herk, cuBLAS's gemm shares a long sum among the multiprocessors.
      constexpr int width = 256;
      for (int j = 0; j < c.columns(); j += width) {
        const int rest = c.columns() - j;
        Blas<Gpu, T>::gemm(device, 1, across.part(j, 0, rest, a.rows()),
                           a.part(0, j, a.rows(), std::min(width, rest)), 1,
                           c.part(j, j, rest, std::min(width, rest)));
      }
    }
  }
};

template <class T>
Block<T> diagonal_as_row(Block<T> a) {
  return {a.data, 1, a.columns(), a.ld + 1, {}};
}

/// The column takes a's diagonal.
template <class T>
struct TakeDiagonal {
  static constexpr const char* name = "copy";
  static double flops(In<T> /*a*/, Out<T> /*column*/) { return 0; }

  template <class Device>
  static void run(Device& device, In<T> a, Out<T> column) {
    Entrywise<Device, T>::add(device, 1, diagonal_as_row<const T>(a).seen(as_transpose), {}, 0, column);
  }
};

/// b = a + shift diag(a)
template <class T>
struct ShiftDiagonal {
  static constexpr const char* name = "copy";
  static double flops(In<T> /*a*/, double /*shift*/, Out<T> /*b*/) { return 0; }

  template <class Device>
  static void run(Device& device, In<T> a, double shift, Out<T> b) {
    Entrywise<Device, T>::add(device, 1, a, {}, 0, b);
    Entrywise<Device, T>::add(device, 0, {}, {}, static_cast<Real<T>>(1 + shift), diagonal_as_row<T>(b));
  }
};

}  // namespace tegula::detail
