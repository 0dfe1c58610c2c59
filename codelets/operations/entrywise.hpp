#pragma once

// The codelets that go over a tile's entries once.

#include "codelets/blas/blas.hpp"

namespace tegula::detail {

/// b = a, with what a does not store filled in.
template <class T>
struct Unfold {
  static constexpr const char* name = "copy";
  static double flops(In<T> /*a*/, Unfolding /*unfolding*/, Out<T> /*b*/) { return 0; }

  template <class Device>
  static void run(Device& device, In<T> a, Unfolding unfolding, Out<T> b) {
    Entrywise<Device, T>::add(device, 1, a, unfolding, 0, b);
  }
};

/// b = b + a
template <class T>
struct Add {
  static constexpr const char* name = "add";
  static double flops(In<T> a, InOut<T> /*b*/) { return parts_in<T> * a.size(); }

  template <class Device>
  static void run(Device& device, In<T> a, InOut<T> b) {
    Entrywise<Device, T>::add(device, 1, a, {}, 1, b);
  }
};

/// b = beta b
template <class T>
struct Scale {
  static constexpr const char* name = "scale";
  static double flops(T /*beta*/, InOut<T> b) { return (is_complex<T> ? 6 : 1) * b.size(); }

  template <class Device>
  static void run(Device& device, T beta, InOut<T> b) {
    Entrywise<Device, T>::add(device, 0, {}, {}, beta, b);
  }
};

/// b = conj(b)
template <class T>
struct Conjugate {
  static constexpr const char* name = "conjugate";
  static double flops(InOut<T> /*b*/) { return 0; }

  template <class Device>
  static void run(Device& device, InOut<T> b) {
    Entrywise<Device, T>::add(device, 1, b.read_only().seen({.conjugated = true}), {}, 0, b);
  }
};

/// b = d⁻¹ b, for the diagonal of d.
template <class T>
struct Divide {
  static constexpr const char* name = "scale";
  static double flops(In<T> /*d*/, InOut<T> b) { return (is_complex<T> ? 6 : 1) * b.size(); }

  template <class Device>
  static void run(Device& device, In<T> d, InOut<T> b) {
    Entrywise<Device, T>::divide(device, d, b);
  }
};

/// Joins the magnitudes in each row of a into that row's entry of `norms`.
template <class T>
struct RowNorms {
  static constexpr const char* name = "norm";
  static double flops(Join /*join*/, In<T> a, InOut<double> /*norms*/) { return a.size(); }

  template <class Device>
  static void run(Device& device, Join join, In<T> a, InOut<double> norms) {
    Entrywise<Device, T>::row_norms(device, join, a, {}, norms.data);
  }
};

/// The same for diag(rows) a diag(columns).
template <class T>
struct WeightedNorms {
  static constexpr const char* name = "norm";
  static double flops(Join /*join*/, In<T> /*rows*/, In<T> a, In<T> /*columns*/, InOut<double> /*norms*/) {
    return 3 * a.size();
  }

  template <class Device>
  static void run(Device& device, Join join, In<T> rows, In<T> a, In<T> columns, InOut<double> norms) {
    Entrywise<Device, T>::row_norms(device, join, a, {rows, columns}, norms.data);
  }
};

/// The same for a tile and its transpose, so that a tile that has to be loaded is loaded once.
template <class T>
struct HermitianNorms {
  static constexpr const char* name = "norm";
  static double flops(Join /*join*/, In<T> a, InOut<double> /*of_rows*/, InOut<double> /*of_columns*/) {
    return 2 * a.size();
  }

  template <class Device>
  static void run(Device& device, Join join, In<T> a, InOut<double> of_rows, InOut<double> of_columns) {
    if (join == Join::sum) return Entrywise<Device, T>::row_and_column_sums(device, a, {of_rows, of_columns});
    RowNorms<T>::run(device, join, a, of_rows);
    RowNorms<T>::run(device, join, a.seen(as_transpose), of_columns);
  }
};

template <class T>
inline constexpr HermitianNorms<T> hermitian_norms;
template <class T>
inline constexpr Unfold<T> unfold;
template <class T>
inline constexpr Add<T> accumulate;
template <class T>
inline constexpr Scale<T> scale;
template <class T>
inline constexpr Conjugate<T> conjugate_tile;
template <class T>
inline constexpr Divide<T> divide_by_diagonal;
template <class T>
inline constexpr RowNorms<T> row_norms;
template <class T>
inline constexpr WeightedNorms<T> weighted_norms;

}  // namespace tegula::detail
