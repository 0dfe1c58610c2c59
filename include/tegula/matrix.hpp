#pragma once

#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <variant>

#include "tegula/kernel_matrix.hpp"
#include "tegula/tile_matrix.hpp"

namespace tegula {

/// Which of an array's lines are contiguous: its columns, as in Fortran, or its rows, as in C.
enum class MemoryOrder { by_columns, by_rows };

/// Right-hand sides or answers, one in each column of your array, which is in host or device memory.
template <class T>
struct Vectors {
  T* data = nullptr;
  Index count = 1;
  /// The distance between two columns, or two rows. With 0 there is no gap.
  Index ld = 0;
  MemoryOrder order = MemoryOrder::by_columns;

  operator Vectors<const T>() const requires(!std::is_const_v<T>) { return {data, count, ld, order}; }
};

/// A matrix as you have it: a square one for `solve` and `Solver`, or any for `lstsq` and `qr`. It only
/// refers to your arrays, which may be in host or device memory, and which are never changed. Making one
/// checks nothing.
///
/// A general matrix has all its entries, and its symmetry is found. A Hermitian structure names the one
/// triangle that is read.
template <Scalar T>
struct Matrix {
  struct Dense {
    const T* data = nullptr;
    Index ld = 0;
    MemoryOrder order = MemoryOrder::by_columns;
  };
  struct Band {
    const T* data = nullptr;
    Index below = 0;
    Index above = 0;
    Index ld = 0;
  };
  struct Sparse {
    SparsePattern pattern;
    const T* values = nullptr;
  };
  struct Generated {
    std::function<void(const BlockArray<T>& block)> fill;
    MemoryOrder order = MemoryOrder::by_columns;
  };
  using Points = KernelMatrix<std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>>;

  /// `ld` is the distance between two columns, or two rows; 0 stands for n.
  static Matrix dense(const T* data, Index n, MemoryOrder order = MemoryOrder::by_columns, Index ld = 0,
                      Structure structure = Structure::general) {
    return {n, structure, Dense{data, ld == 0 ? n : ld, order}};
  }
  static Matrix rectangular(const T* data, Index rows, Index columns,
                            MemoryOrder order = MemoryOrder::by_columns, Index ld = 0) {
    const Index line = order == MemoryOrder::by_columns ? rows : columns;
    return {.n = rows, .form = Dense{data, ld == 0 ? line : ld, order}, .columns = columns};
  }
  /// LAPACK's band storage, with so many diagonals below and above the main one: entry (i, j) is at
  /// above + i − j + j × ld. A triangle has none on its other side.
  static Matrix band(const T* data, Index n, Index below, Index above, Index ld,
                     Structure structure = Structure::general) {
    return {n, structure, Band{data, below, above, ld}};
  }
  /// A value for each entry of the pattern. Those of one place are added up. With a Hermitian structure, an
  /// entry of the other triangle is ignored, and must have the transposed entry in the list.
  static Matrix sparse(const SparsePattern& pattern, const T* values,
                       Structure structure = Structure::general) {
    return {pattern.rows, structure, Sparse{pattern, values}, pattern.columns};
  }
  /// A dense matrix whose blocks `fill` writes to host memory. Many threads call it at once, and may ask for
  /// a block again. With MemoryOrder::by_rows it is to give the blocks of the transpose.
  static Matrix generated(Index n, std::function<void(const BlockArray<T>& block)> fill,
                          MemoryOrder order = MemoryOrder::by_columns) {
    return {n, Structure::general, Generated{std::move(fill), order}};
  }
  static Matrix generated(Index rows, Index columns, std::function<void(const BlockArray<T>& block)> fill,
                          MemoryOrder order = MemoryOrder::by_columns) {
    return {rows, Structure::general, Generated{std::move(fill), order}, columns};
  }
  static Matrix kernel(const Points& points) requires DoubleScalar<T> {
    return {points.rows(), Structure::general, points};
  }

  /// The rows.
  Index n = 0;
  Structure structure = Structure::general;
  std::variant<Dense, Band, Sparse, Generated, Points> form = {};
  Index columns = n;
  /// If not empty, messages about its entries begin with it.
  std::string name = {};
  /// If set, a solver keeps it for as long as it reads the arrays.
  std::shared_ptr<const void> owner = nullptr;
};

}  // namespace tegula
