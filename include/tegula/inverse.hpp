#pragma once

#include <vector>

#include "tegula/cholesky.hpp"

namespace tegula {

/// The entries of A⁻¹ on the pattern of A's factor, which includes all places where A has an entry. Asking
/// for one outside it is InvalidInput. The methods wait, and act as those of a Hermitian TileMatrix do.
template <Scalar T>
class TEGULA_EXPORT SelectedInverse {
 public:
  void wait() const { known_.wait(); }
  /// Its n diagonal entries, on every rank.
  [[nodiscard]] std::vector<T> diagonal() const;
  [[nodiscard]] std::vector<T> entries(const SparsePattern& places) const { return known_.entries(places); }
  void copy_to_band(T* data, Index half_bandwidth, Index ld) const {
    known_.copy_to_band(data, half_bandwidth, ld);
  }
  void copy_to_blocks(const std::vector<BlockArray<T>>& blocks) const { known_.copy_to_blocks(blocks); }

 private:
  friend struct detail::Internals;
  explicit SelectedInverse(TileMatrix<T> known) : known_(std::move(known)) {}
  [[nodiscard]] const TileMatrix<T>& tiles() const { return known_; }

  TileMatrix<T> known_;
};

/// Submits them in the factor's place, in about twice the flops that made it.
template <Scalar T>
TEGULA_EXPORT SelectedInverse<T> selected_inverse(Cholesky<T>&& factor);

/// Submits all of A⁻¹, as a Hermitian matrix in the factor's triangle. It overwrites a dense factor.
template <Scalar T>
TEGULA_EXPORT TileMatrix<T> inverse(Cholesky<T>&& factor);

/// Submits all of A⁻¹, as a new general matrix, by solving with the identity. A must be square.
template <Scalar T>
TEGULA_EXPORT TileMatrix<T> inverse(const Factorization<T>& factor);

}  // namespace tegula
