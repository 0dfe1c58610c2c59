#pragma once

// The codelets of a sparse matrix in sliced ELL. Their vectors are as stored, and have few columns.

#include "codelets/iterative/vectors.hpp"
#include "tiles/ell/ell_block.hpp"

namespace tegula::detail {

/// The tiles that codes point into.
template <class T>
struct Coded {
  const Run<T>& tiles;
  ColumnCoding coding;
};

/// Entries that each name their row. Those of one row mostly follow each other.
template <class T>
struct LooseEntries {
  int count = 0;
  const int* rows = nullptr;
  const int* codes = nullptr;
  const T* values = nullptr;
};

template <class Device, class T>
struct Ell {
  /// y = alpha a x + beta y, for the sliced entries. y is not read if beta is 0.
  static void multiply(Device& device, T alpha, EllIndices<const int> indices, const T* values, Coded<T> x,
                       T beta, Block<T> y);
  /// y += alpha a x
  static void add(Device& device, T alpha, LooseEntries<T> a, Coded<T> x, Block<T> y);
  /// Each row of y gets the row of x that its code names, or zeros.
  static void pick(Device& device, const int* codes, Coded<T> x, Block<T> y);
};

TEGULA_BODIES_FOR_EACH_SCALAR(Ell)

/// `count` of a block's entries, from this many after the sliced ones on.
template <class T>
LooseEntries<T> loose_entries(const EllShape& shape, In<int> words, In<T> values, int first, int count) {
  const EllIndices<const int> indices(shape, words.data);
  return {count, indices.loose_rows + first, indices.codes + shape.sliced + first,
          values.data + shape.sliced + first};
}

/// y = alpha a x + beta y, for the entries of a block whose columns are on its own rank.
template <class T, Access access>
struct Spmv {
  static constexpr const char* name = "spmv";

  static double flops(T /*alpha*/, EllShape shape, In<int> /*words*/, In<T> /*values*/, const Run<T>& /*x*/,
                      T /*beta*/, Parameter<T, access> y) {
    return multiply_add_flops<T> * shape.local_entries * y.columns();
  }

  template <class Device>
  static void run(Device& device, T alpha, EllShape shape, In<int> words, In<T> values, const Run<T>& x,
                  T beta, Parameter<T, access> y) {
    const Coded<T> coded{x, shape.local_coding};
    Ell<Device, T>::multiply(device, alpha, {shape, words.data}, values.data, coded, beta, y);
    if (shape.excess > 0)
      Ell<Device, T>::add(device, alpha, loose_entries(shape, words, values, 0, shape.excess), coded, y);
  }
};

/// y += alpha a x, for its other entries and the messages that have their x.
template <class T>
struct RemoteSpmv {
  static constexpr const char* name = "spmv";

  static double flops(T /*alpha*/, EllShape shape, In<int> /*words*/, In<T> /*values*/,
                      const Run<T>& /*messages*/, InOut<T> y) {
    return multiply_add_flops<T> * shape.remote * y.columns();
  }

  template <class Device>
  static void run(Device& device, T alpha, EllShape shape, In<int> words, In<T> values,
                  const Run<T>& messages, InOut<T> y) {
    Ell<Device, T>::add(device, alpha, loose_entries(shape, words, values, shape.excess, shape.remote),
                        {messages, shape.remote_coding}, y);
  }
};

/// y gets the rows of x that the codes from `first` on name.
template <class T>
struct Pick {
  static constexpr const char* name = "gather";

  static double flops(In<int> /*codes*/, int /*first*/, ColumnCoding /*coding*/, const Run<T>& /*x*/,
                      Out<T> /*y*/) {
    return 0;
  }

  template <class Device>
  static void run(Device& device, In<int> codes, int first, ColumnCoding coding, const Run<T>& x, Out<T> y) {
    Ell<Device, T>::pick(device, codes.data + first, {x, coding}, y);
  }
};

template <class T>
inline constexpr RemoteSpmv<T> remote_spmv;
template <class T>
inline constexpr Pick<T> pick_rows;

}  // namespace tegula::detail
