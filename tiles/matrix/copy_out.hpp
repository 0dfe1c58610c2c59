#pragma once

// Both wait for the matrix, and give every rank its entries. Those that no tile holds are zero, unless the
// matrix is partial: then asking for one is InvalidInput.

#include "tegula/sparse.hpp"
#include "tiles/matrix/tiles.hpp"
#include "tiles/sources/pieces.hpp"
#include "tiles/sparse/locator.hpp"

namespace tegula::detail {

/// `list` may throw on some ranks only.
template <class T>
void copy_out(const Tiles<T>& a, const std::function<std::vector<Piece>()>& list);

/// For a matrix of this shape whose entries are anywhere in the storage.
template <class T>
std::vector<T> entries_at(Storage& storage, const MatrixShape& shape, Structure structure,
                          const std::function<Locator()>& make_locator, const SparsePattern& places);

}  // namespace tegula::detail
