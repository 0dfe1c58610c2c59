#pragma once

/// \file
/// How the checked solvers take your arrays.

#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <variant>

#include "tegula/kernel_matrix.hpp"
#include "tegula/tile_matrix.hpp"

namespace tegula {

/// How a two-dimensional array is laid out.
enum class MemoryOrder {
  /// Each column is contiguous, as in Fortran.
  by_columns,
  /// Each row is contiguous, as in C.
  by_rows
};

/// Right-hand sides or answers, one in each column of your array. The number of rows follows from the matrix.
template <class T>
struct Vectors {
  /// The first entry, in host or device memory.
  T* data = nullptr;
  /// The number of vectors.
  Index count = 1;
  /// The distance between two columns, or two rows with MemoryOrder::by_rows. 0 means that there is no gap.
  Index ld = 0;
  /// Whether the columns or the rows are contiguous.
  MemoryOrder order = MemoryOrder::by_columns;

  /// Converts to read-only vectors.
  operator Vectors<const T>() const requires(!std::is_const_v<T>) { return {data, count, ld, order}; }
};

/// A description of a matrix in your arrays, for solve(), Solver, lstsq() and qr(). Make one with a static
/// function such as dense() or sparse(), which copies and checks nothing. The arrays may be in host or device
/// memory, and are never changed. solve() and Solver refuse a matrix that is not square.
///
/// With Structure::general the arrays hold all entries, and the solver finds any symmetry. A Hermitian
/// structure names the one triangle that is read.
template <Scalar T>
struct Matrix {
  /// The arguments of dense() or rectangular().
  struct Dense {
    /// The first entry.
    const T* data = nullptr;
    /// The distance between two columns, or two rows.
    Index ld = 0;
    /// Whether the columns or the rows are contiguous.
    MemoryOrder order = MemoryOrder::by_columns;
  };
  /// The arguments of band().
  struct Band {
    /// LAPACK's band storage.
    const T* data = nullptr;
    /// The number of diagonals under the main one.
    Index below = 0;
    /// The number of diagonals over the main one.
    Index above = 0;
    /// The distance between two columns.
    Index ld = 0;
  };
  /// The arguments of sparse().
  struct Sparse {
    /// The places of the entries.
    SparsePattern pattern;
    /// A value for each entry of the pattern.
    const T* values = nullptr;
  };
  /// The arguments of generated().
  struct Generated {
    /// The function that writes a block.
    std::function<void(const BlockArray<T>& block)> fill;
    /// With MemoryOrder::by_rows, `fill` gives the blocks of the transpose.
    MemoryOrder order = MemoryOrder::by_columns;
  };
  /// The argument of kernel().
  using Points = KernelMatrix<std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>>;

  /// Describes a dense n × n array. `ld` is the distance between two columns, or two rows with
  /// MemoryOrder::by_rows. 0 stands for n.
  static Matrix dense(const T* data, Index n, MemoryOrder order = MemoryOrder::by_columns, Index ld = 0,
                      Structure structure = Structure::general) {
    return {n, structure, Dense{data, ld == 0 ? n : ld, order}};
  }
  /// Describes a dense array of any shape, for lstsq() and qr(). `ld` is the distance between two columns, or
  /// two rows with MemoryOrder::by_rows. 0 means that there is no gap.
  static Matrix rectangular(const T* data, Index rows, Index columns,
                            MemoryOrder order = MemoryOrder::by_columns, Index ld = 0) {
    const Index line = order == MemoryOrder::by_columns ? rows : columns;
    return {.n = rows, .form = Dense{data, ld == 0 ? line : ld, order}, .columns = columns};
  }
  /// Describes an n × n band in LAPACK's storage, with `below` diagonals under the main one and `above` over
  /// it. Entry (i, j) is `data[above + i - j + j * ld]`. With a Hermitian structure, the count for the other
  /// triangle must be 0.
  static Matrix band(const T* data, Index n, Index below, Index above, Index ld,
                     Structure structure = Structure::general) {
    return {n, structure, Band{data, below, above, ld}};
  }
  /// Describes a sparse matrix of up to 2³¹ − 1 rows, for direct and iterative methods alike. There is a
  /// value for each entry of the pattern, and values at the same place are added up. With a Hermitian
  /// structure, an entry of the other triangle is ignored, but its transposed entry must be listed.
  static Matrix sparse(const SparsePattern& pattern, const T* values,
                       Structure structure = Structure::general) {
    return {pattern.rows, structure, Sparse{pattern, values}, pattern.columns};
  }
  /// Describes a dense n × n matrix whose blocks `fill` writes to host memory. Many threads call it at once,
  /// and may ask for a block again. With MemoryOrder::by_rows it must give the blocks of the transpose.
  static Matrix generated(Index n, std::function<void(const BlockArray<T>& block)> fill,
                          MemoryOrder order = MemoryOrder::by_columns) {
    return {n, Structure::general, Generated{std::move(fill), order}};
  }
  /// Describes a generated matrix of any shape, for lstsq() and qr(). `fill` is as for a square one.
  static Matrix generated(Index rows, Index columns, std::function<void(const BlockArray<T>& block)> fill,
                          MemoryOrder order = MemoryOrder::by_columns) {
    return {rows, Structure::general, Generated{std::move(fill), order}, columns};
  }
  /// Describes a kernel matrix, which the solver factors densely or by ULV.
  static Matrix kernel(const Points& points) requires DoubleScalar<T> {
    return {points.rows(), Structure::general, points};
  }

  /// The number of rows.
  Index n = 0;
  /// Which entries are read.
  Structure structure = Structure::general;
  /// Where the entries are.
  std::variant<Dense, Band, Sparse, Generated, Points> form = {};
  /// The number of columns.
  Index columns = n;
  /// If not empty, messages about the entries begin with this name.
  std::string name = {};
  /// If set, a solver holds this pointer for as long as it reads the arrays, so that it can keep them alive.
  std::shared_ptr<const void> owner = nullptr;
};

}  // namespace tegula
