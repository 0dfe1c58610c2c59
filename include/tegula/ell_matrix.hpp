#pragma once

/// \file
/// Sparse matrices for products and iterative methods.

#include <memory>
#include <type_traits>

#include "tegula/tile_matrix.hpp"

namespace tegula {

namespace detail {
template <class T>
class EllStorage;
}  // namespace detail

/// A sparse matrix with a fixed pattern, for products and for iterate(). It may have any shape, up to 2³¹ − 1
/// rows and columns, and is stored as blocks of rows in sliced ELL format.
///
/// It keeps none of your arrays, which may be in host or device memory. On several ranks each rank passes
/// them whole, unless the pattern is distributed.
template <Scalar T>
class TEGULA_EXPORT EllMatrix {
 public:
  /// Builds the matrix from a value for each entry of the pattern, and waits. Values at the same place are
  /// added up. Throws InvalidInput, with the place, for a malformed pointer or index.
  ///
  /// `tile` is the number of rows in a block, up to 2²⁴. It is raised if a rank would have over 1024 blocks.
  /// With 0, each GPU gets one block and each core two.
  EllMatrix(Runtime& runtime, const SparsePattern& pattern, const T* values, Index tile = 0);
  /// Builds the matrix from plain ELL arrays, and waits. `tile` is the number of rows in a block, as in the
  /// other constructor.
  EllMatrix(Runtime& runtime, const PitchedEll<const T>& arrays, Index tile = 0);

  /// Moves from `other`, which can then only be destroyed or assigned to.
  EllMatrix(EllMatrix&& other) noexcept = default;
  /// Replaces this object by moving from `other`.
  EllMatrix& operator=(EllMatrix&& other) noexcept = default;

  /// The number of rows.
  [[nodiscard]] Index rows() const;
  /// The number of columns.
  [[nodiscard]] Index columns() const;
  /// The number of stored entries.
  [[nodiscard]] Index entries() const;
  /// The number of entries in the longest row.
  [[nodiscard]] Index longest_row() const;
  /// The memory that the values and indices take, over all ranks.
  [[nodiscard]] Index bytes() const;

  /// Overwrites the values at these places, and waits. Values given for the same place are added up first. If
  /// a place is outside the pattern, it throws InvalidInput and changes nothing.
  void assign(const SparsePattern& places, const T* values);
  /// Adds to the values at these places, and waits. If a place is outside the pattern, it throws InvalidInput
  /// and changes nothing.
  void add(const SparsePattern& places, const T* values);

  /// Waits, and writes the matrix to plain ELL arrays, with each row's columns in rising order. Padding gets
  /// the value 0 and the first column. Throws InvalidInput if the arrays are narrower than longest_row().
  void copy_to(const PitchedEll<T>& arrays) const;

  /// Gives `count` zero vectors of `length` rows, cut into the same blocks as this matrix. Vectors that are
  /// cut otherwise work too, but each call then copies them through host memory.
  [[nodiscard]] TileMatrix<T> zeros(Index length, Index count) const;
  /// Gives a view of `count` vectors in your column-major array, cut into the same blocks as this matrix. The
  /// rules of TileMatrix::view() apply.
  [[nodiscard]] TileMatrix<T> view(T* data, Index length, Index count, Index ld) const;
  /// Gives a read-only view of `count` vectors in your column-major array, cut into the same blocks as this
  /// matrix.
  [[nodiscard]] TileMatrix<T> view(const T* data, Index length, Index count, Index ld) const;

 private:
  friend struct detail::Internals;

  [[nodiscard]] const std::shared_ptr<detail::EllStorage<T>>& storage() const;

  std::shared_ptr<detail::EllStorage<T>> storage_;
};

/// Submits y = alpha a x + beta y for a sparse matrix. `x` must be dense and general. With beta = 0 the old
/// entries of `y` are not read.
template <Scalar T>
TEGULA_EXPORT void multiply(std::type_identity_t<T> alpha, const EllMatrix<T>& a, const TileMatrix<T>& x,
                            std::type_identity_t<T> beta, TileMatrix<T>& y);

/// Submits the extraction of a sparse matrix's diagonal, and gives it as one column. It has zeros where `a`
/// stores nothing.
template <Scalar T>
TEGULA_EXPORT TileMatrix<T> diagonal(const EllMatrix<T>& a);

}  // namespace tegula
