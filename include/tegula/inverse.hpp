#pragma once

/// \file
/// Inverses and selected inverses from a factor.

#include <vector>

#include "tegula/cholesky.hpp"

namespace tegula {

/// The entries of A⁻¹ on the pattern of A's Cholesky factor, as selected_inverse() gives them. That pattern
/// includes every place where A has an entry. Asking for an entry that was not computed throws InvalidInput.
template <Scalar T>
class TEGULA_EXPORT SelectedInverse {
 public:
  /// Waits until the entries are computed, or throws the first failure that led to them.
  void wait() const { known_.wait(); }
  /// Waits, and gives every rank the n diagonal entries of A⁻¹.
  [[nodiscard]] std::vector<T> diagonal() const;
  /// Waits, and gives each rank the entries of A⁻¹ at its places, which may be in either triangle.
  [[nodiscard]] std::vector<T> entries(const SparsePattern& places) const { return known_.entries(places); }
  /// Waits, and writes a band of A⁻¹ in LAPACK's band storage, as TileMatrix::copy_to_band() does for a
  /// Hermitian matrix.
  void copy_to_band(T* data, Index half_bandwidth, Index ld) const {
    known_.copy_to_band(data, half_bandwidth, ld);
  }
  /// Waits, and writes blocks of A⁻¹, as TileMatrix::copy_to_blocks() does for a Hermitian matrix.
  void copy_to_blocks(const std::vector<BlockArray<T>>& blocks) const { known_.copy_to_blocks(blocks); }

 private:
  friend struct detail::Internals;
  explicit SelectedInverse(TileMatrix<T> known) : known_(std::move(known)) {}
  [[nodiscard]] const TileMatrix<T>& tiles() const { return known_; }

  TileMatrix<T> known_;
};

/// Submits the entries of A⁻¹ on the factor's pattern, which overwrite the factor. This takes about twice the
/// flops of the factorization. As scratch it needs a column of tiles, or what the updates of the fronts took.
///
/// Relative to the inverse's largest entry, the error is up to about ten times cond(A) roundings. The
/// residual A X − I can be far larger, so solve with the factor where you need A⁻¹ b.
template <Scalar T>
TEGULA_EXPORT SelectedInverse<T> selected_inverse(Cholesky<T>&& factor);

/// Submits all of A⁻¹ from a Cholesky factor, as a Hermitian matrix in the factor's triangle. It overwrites a
/// dense factor, and takes a third of the flops of solving with the identity.
template <Scalar T>
TEGULA_EXPORT TileMatrix<T> inverse(Cholesky<T>&& factor);

/// Submits all of A⁻¹ from any factor, as a new general matrix, by solving with the identity. A must be
/// square.
template <Scalar T>
TEGULA_EXPORT TileMatrix<T> inverse(const Factorization<T>& factor);

}  // namespace tegula
