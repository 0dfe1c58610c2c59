#pragma once

#include <memory>
#include <type_traits>

#include "tegula/tile_matrix.hpp"

namespace tegula {

namespace detail {
template <class T>
class EllStorage;
}  // namespace detail

/// A sparse matrix for products and iterative methods: blocks of rows in sliced ELL, with a fixed pattern.
/// It keeps none of your arrays, which may be in host or device memory. On several ranks, each passes them
/// whole, unless the pattern is distributed.
template <Scalar T>
class TEGULA_EXPORT EllMatrix {
 public:
  /// Waits until it is built. There is a value for each entry of the pattern, and those of one place are
  /// added up. `tile` is the rows in a block, unless a rank would then have over 1024 blocks; 0 chooses.
  /// Throws InvalidInput, with the place, for a malformed pointer or index.
  EllMatrix(Runtime& runtime, const SparsePattern& pattern, const T* values, Index tile = 0);
  /// The same from plain ELL.
  EllMatrix(Runtime& runtime, const PitchedEll<const T>& arrays, Index tile = 0);

  EllMatrix(EllMatrix&& other) noexcept = default;
  EllMatrix& operator=(EllMatrix&& other) noexcept = default;

  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index columns() const;
  [[nodiscard]] Index entries() const;
  [[nodiscard]] Index longest_row() const;
  /// Of its values and indices, over all ranks.
  [[nodiscard]] Index bytes() const;

  /// Wait, and overwrite the values at these places, or add to them; repeats are added up first. If the
  /// matrix lacks one of the places, they throw InvalidInput and change nothing.
  void assign(const SparsePattern& places, const T* values);
  void add(const SparsePattern& places, const T* values);

  /// Waits, and writes the rows with rising columns. Padding gets the value 0 and the first column. Throws
  /// InvalidInput if the arrays are narrower than the longest row.
  void copy_to(const PitchedEll<T>& arrays) const;

  /// Dense matrices of `count` vectors, whose `length` rows are cut as this one's rows and columns are. They
  /// act as TileMatrix's of the same names. Others serve as well, but each call then copies them through host
  /// memory.
  [[nodiscard]] TileMatrix<T> zeros(Index length, Index count) const;
  [[nodiscard]] TileMatrix<T> view(T* data, Index length, Index count, Index ld) const;
  [[nodiscard]] TileMatrix<T> view(const T* data, Index length, Index count, Index ld) const;

 private:
  friend struct detail::Internals;

  [[nodiscard]] const std::shared_ptr<detail::EllStorage<T>>& storage() const;

  std::shared_ptr<detail::EllStorage<T>> storage_;
};

/// Submits y = alpha a x + beta y, for a dense general x. With beta = 0 the old entries of y are not read.
template <Scalar T>
TEGULA_EXPORT void multiply(std::type_identity_t<T> alpha, const EllMatrix<T>& a, const TileMatrix<T>& x,
                            std::type_identity_t<T> beta, TileMatrix<T>& y);

/// Submits the diagonal as one column, with zeros where a stores nothing.
template <Scalar T>
TEGULA_EXPORT TileMatrix<T> diagonal(const EllMatrix<T>& a);

}  // namespace tegula
