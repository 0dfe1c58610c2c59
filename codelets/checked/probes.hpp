#pragma once

// The codelets that find out how large a matrix's rows are, or its inverse. Their tiles are as stored.

#include "codelets/blas/blas.hpp"
#include "tiles/ell/ell_block.hpp"

namespace tegula::detail {

/// Which of the random vectors a tile is a part of.
struct Draw {
  Index first_row = 0;
  Index first_column = 0;
  int seed = 0;
};

template <class Device, class T>
struct Probing {
  /// Real entries of random signs, with magnitudes from 0.5 to 1.5, that depend only on their place and the
  /// seed. Unless `a` is empty, each row is then multiplied by the root of a's diagonal entry.
  static void draw(Device& device, Draw place, Block<const T> a, Block<T> z);
  /// Adds the real parts of yᴴ y to a square array, on and below its diagonal.
  static void add_gram(Device& device, Block<const T> y, double* gram);
  /// The largest magnitude in each row of a block in sliced ELL.
  static void largest_in_rows(Device& device, EllShape shape, const int* words, const T* values, Block<T> y);
  /// Raises each size to the magnitude of y's entry, and gives its reciprocal, or 0 for a size of 0.
  static void raise_sizes(Device& device, Block<const T> y, Block<T> sizes, Block<T> reciprocals);
};

TEGULA_BODIES_FOR_EACH_SCALAR(Probing)

template <class T>
struct DrawRandom {
  static constexpr const char* name = "random";
  static double flops(Draw /*place*/, const std::vector<In<T>>& /*a*/, Out<T> z) { return z.size(); }

  template <class Device>
  static void run(Device& device, Draw place, const std::vector<In<T>>& a, Out<T> z) {
    Probing<Device, T>::draw(device, place, a.empty() ? In<T>{} : a[0], z);
  }
};

/// y = l⁻¹ y, whose Gram matrix is then added to the last tile. l may be seen in any way that trsm takes.
template <class T>
struct SolveProbes {
  static constexpr const char* name = "probe";
  static double flops(In<T> l, InOut<T> y, InOut<double> /*gram*/) {
    return multiply_add_flops<T> * y.size() * (l.rows() + y.columns()) / 2;
  }

  template <class Device>
  static void run(Device& device, In<T> l, InOut<T> y, InOut<double> gram) {
    Blas<Device, T>::trsm(device, Side::left, l.orientation(Triangle::lower), l, y);
    Probing<Device, T>::add_gram(device, y.read_only(), gram.data);
  }
};

template <class T>
struct LargestInRows {
  static constexpr const char* name = "norm";
  static double flops(EllShape shape, In<int> /*words*/, In<T> /*values*/, Out<T> /*y*/) {
    return shape.entries();
  }

  template <class Device>
  static void run(Device& device, EllShape shape, In<int> words, In<T> values, Out<T> y) {
    Probing<Device, T>::largest_in_rows(device, shape, words.data, values.data, y);
  }
};

template <class T>
struct RaiseSizes {
  static constexpr const char* name = "norm";
  static double flops(In<T> y, InOut<T> /*sizes*/, Out<T> /*reciprocals*/) { return 2 * y.size(); }

  template <class Device>
  static void run(Device& device, In<T> y, InOut<T> sizes, Out<T> reciprocals) {
    Probing<Device, T>::raise_sizes(device, y, sizes, reciprocals);
  }
};

}  // namespace tegula::detail
