#pragma once

// Ranks that work together must pass the same arrays. If each had a system of its own, all would get one
// answer that is right for none. These are collective, and throw InvalidInput on all.

#include <span>

#include "core/mpi/communicator.hpp"
#include "tegula/sparse.hpp"
#include "tiles/sources/pieces.hpp"

namespace tegula::detail {

void require_same_sum(const Communicator& ranks, std::size_t checksum, const char* what);

template <class Item>
void require_same_values(const Communicator& ranks, std::span<const Item> values, const char* what) {
  if (ranks.size() > 1) require_same_sum(ranks, std::hash<std::string_view>{}(bytes_of(values)), what);
}

void require_same_pattern(const Communicator& ranks, const SparsePattern& pattern);
/// Each rank reads all of them, on all its cores.
void require_same_pieces(const Context& context, const std::vector<Piece>& pieces);

}  // namespace tegula::detail
