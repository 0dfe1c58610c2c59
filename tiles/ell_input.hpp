#pragma once

// The forms in which users hold a sparse matrix, as lists for its blocks. Each function throws on this rank
// alone.

#include "tegula/tiles/ell_matrix.hpp"
#include "tegula/tiles/ell_storage.hpp"

namespace tegula::detail {

template <class T>
struct DealtEntries {
  RowBlocks blocks;
  BlockLists<T> lists;
};

/// Chooses the blocks for a matrix with this many entries.
using BlockChoice = std::function<RowBlocks(Index entries)>;

template <class T>
DealtEntries<T> deal_entries(const SparsePattern& pattern, const T* values, const BlockChoice& choose,
                             int rank);

template <class T>
DealtEntries<T> deal_entries(const PitchedEll<const T>& arrays, const BlockChoice& choose, int rank);

/// Checks all but the contents, and gives the places that each of the two large arrays has.
template <class T>
Index check_pitched(const PitchedEll<const T>& arrays);

}  // namespace tegula::detail
