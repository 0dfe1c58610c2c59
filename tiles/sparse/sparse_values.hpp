#pragma once

#include "tegula/tile_matrix.hpp"

namespace tegula::detail {

/// TileMatrix::sparse. Without an owner, the values are the user's own, in host or device memory.
template <class T>
TileMatrix<T> matrix_of_values(const SparseAnalysis& analysis, const T* values, Index count,
                               std::shared_ptr<const void> owner);

}  // namespace tegula::detail
