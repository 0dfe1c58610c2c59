#pragma once

/// \file
/// Sparse patterns, and their analysis for a factorization.

#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "tegula/layout.hpp"
#include "tegula/runtime.hpp"

namespace tegula {

namespace detail {
struct Internals;
struct SparsePlan;
}  // namespace detail

/// A reference to your array of 32-bit or 64-bit indices, which is not copied. Only EllMatrix and Matrix
/// accept one in device memory.
class Indices {
 public:
  /// Refers to no indices.
  Indices() = default;
  /// Refers to `size` indices of 32 bits.
  Indices(const std::int32_t* data, Index size) : narrow_(data), size_(size) {}
  /// Refers to `size` indices of 64 bits.
  Indices(const std::int64_t* data, Index size) : wide_(data), size_(size) {}
  /// Refers to the indices in a vector, which must outlive their use.
  template <class Integer>
  Indices(const std::vector<Integer>& indices) : Indices(indices.data(), std::ssize(indices)) {}

  /// The number of indices.
  [[nodiscard]] Index size() const { return size_; }
  /// Reads index k of an array in host memory.
  Index operator[](Index k) const { return narrow_ != nullptr ? narrow_[k] : wide_[k]; }

 private:
  friend struct detail::Internals;

  const std::int32_t* narrow_ = nullptr;
  const std::int64_t* wide_ = nullptr;
  Index size_ = 0;
};

/// How a SparsePattern lists its places.
enum class SparseFormat {
  /// A row index and a column index for each entry (COO).
  coordinate,
  /// A pointer for each row and one more, and a column index for each entry (CSR).
  compressed_rows,
  /// A pointer for each column and one more, and a row index for each entry (CSC).
  compressed_columns
};

/// A list of places in a matrix, in any order and with any repeats. It refers to your index arrays.
struct SparsePattern {
  /// How the places are listed.
  SparseFormat format = SparseFormat::coordinate;
  /// The number of the matrix's rows.
  Index rows = 0;
  /// The number of the matrix's columns.
  Index columns = 0;
  /// The row of each entry or, for compressed rows, `rows + 1` pointers.
  Indices row_indices;
  /// The column of each entry or, for compressed columns, `columns + 1` pointers.
  Indices column_indices;
  /// What indices and pointers count from: 0 or 1.
  int base = 0;
  /// Whether the list is distributed over the ranks. If false, every rank passes the whole list. If true,
  /// each passes any part of it, up to 2³¹ − 1 entries in host memory, and gives or gets the values of that
  /// part.
  bool dealt = false;
};

/// A sparse matrix in plain ELL arrays, each in host or device memory. Entry k of row i is at
/// `i + k * pitch`.
template <class T>
struct PitchedEll {
  /// The type of the indices: 32 bits, and `const` if T is.
  using Integer = std::conditional_t<std::is_const_v<T>, const std::int32_t, std::int32_t>;

  /// The number of rows.
  Index rows = 0;
  /// The number of columns.
  Index columns = 0;
  /// The most entries that a row has room for.
  Index width = 0;
  /// The distance in the arrays between two entries of one row.
  Index pitch = 0;
  /// The value of each entry.
  T* values = nullptr;
  /// The column of each entry.
  Integer* column_indices = nullptr;
  /// The number of entries in each row.
  Integer* row_lengths = nullptr;
  /// What column indices count from: 0 or 1.
  int base = 0;

  /// Converts to read-only arrays.
  operator PitchedEll<const T>() const requires(!std::is_const_v<T>) {
    return {rows, columns, width, pitch, values, column_indices, row_lengths, base};
  }
};

/// The ordering and symbolic factorization of a sparse square matrix. One analysis serves any values of any
/// type, through TileMatrix::sparse(). Copies share it.
///
/// The factor is a tree of dense fronts, as in the multifrontal method, or a matrix of tiles. cholesky(),
/// ldl() and lu() without pivoting work in fronts, with no matching and no pivoting, which only solve() and
/// Solver add. Any other call, such as multiply(), mixed_cholesky() or lu() with pivoting, converts fronts to
/// tiles. So does a layout with an `owner`. With Ordering::nested or Ordering::amd, tiles take many times the
/// memory of fronts.
class TEGULA_EXPORT SparseAnalysis {
 public:
  /// Analyses the pattern, and waits. It keeps nothing that `pattern` points to.
  ///
  /// With a Hermitian structure, list the layout's triangle, or both. An entry of the other triangle is
  /// ignored, but its transposed entry must be listed. With Structure::general, list all entries, even for
  /// cholesky() or ldl(), which read the triangle that is lower after reordering. A general matrix is ordered
  /// as A + Aᵀ. It gets fronts only with Pivoting::none, and Ordering::automatic otherwise orders it as a
  /// band.
  ///
  /// Throws InvalidInput for a malformed pointer or index, with its place counted from 1. Throws
  /// OutOfResources if the factor would have too many tiles.
  SparseAnalysis(Runtime& runtime, const SparsePattern& pattern,
                 const Layout& layout = {Structure::hermitian_lower}, Ordering ordering = Ordering::automatic,
                 Pivoting pivoting = Pivoting::partial);

  /// The ordering that was chosen.
  [[nodiscard]] Ordering ordering() const;
  /// The number of rows in the largest tile, or in the tallest front if no front is cut into tiles.
  [[nodiscard]] Index tile() const;
  /// The number of entries in the fronts or tiles of a Cholesky or LDL factor.
  [[nodiscard]] Index factor_entries() const;
  /// The number of operations in a Cholesky or LDL factorization. A complex operation counts as one.
  [[nodiscard]] double flops() const;

 private:
  friend struct detail::Internals;
  SparseAnalysis(std::shared_ptr<detail::Context> context, std::shared_ptr<const detail::SparsePlan> plan)
      : context_(std::move(context)), plan_(std::move(plan)) {}

  std::shared_ptr<detail::Context> context_;
  std::shared_ptr<const detail::SparsePlan> plan_;
};

}  // namespace tegula
