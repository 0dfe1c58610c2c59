#pragma once

#include "codelets/ell/assembly.hpp"
#include "tiles/ell/ell_input.hpp"
#include "tiles/ell/ell_storage.hpp"

namespace tegula::detail {

/// For each block of rows: its entries' keys in rising order, each once, and the sums of their values.
template <class T>
struct BlockLists {
  RowBlocks blocks;
  Index rows = 0;
  /// How many were listed. Repeats leave room at a list's end.
  std::vector<Index> lengths;
  Arrays<Key> keys;
  Arrays<T> values;

  [[nodiscard]] Index count() const { return std::ssize(lengths); }
  [[nodiscard]] ListedBlock block(Index k) const {
    return {k * blocks.block, static_cast<int>(std::min(blocks.block, rows - k * blocks.block)),
            static_cast<int>(lengths[k])};
  }
};

// These wait for their tasks.

template <class T>
BlockLists<T> sorted_lists(const std::shared_ptr<Context>& context, const EllInput& input, RowBlocks blocks);

template <class T>
std::shared_ptr<EllStorage<T>> pack_blocks(const std::shared_ptr<Context>& context, Index columns,
                                           const BlockLists<T>& lists);

/// Replaces the values at these places, or adds to them. It changes nothing if one is not stored.
template <class T>
void update_values(const EllStorage<T>& a, const BlockLists<T>& lists, bool adds);

}  // namespace tegula::detail
