#pragma once

#include <fmt/format.h>

#include <string_view>

#include "tegula/core/error.hpp"
#include "tegula/core/internals.hpp"
#include "tegula/tiles/tile_matrix.hpp"
#include "tegula/tiles/tiles.hpp"

namespace tegula::detail {

/// A matrix that a call reads.
template <class T>
Tiles<T> input(const TileMatrix<T>& matrix, Op op = Op::none) {
  const Tiles<T>& tiles = Internals::tiles(matrix);
  if (op == Op::none) return tiles;
  return op == Op::adjoint ? tiles.adjoint() : tiles.transpose();
}

/// A matrix that a call overwrites while it reads `inputs`.
template <class T>
Tiles<T> output(TileMatrix<T>& matrix, const auto&... inputs) {
  const Tiles<T>& tiles = Internals::tiles(matrix);
  if (tiles.storage().read_only()) throw InvalidInput("a read-only view cannot take a result");
  if (tiles.structure() != Structure::general)
    throw InvalidInput("only a general matrix can take this result");
  if (((&tiles.storage() == &inputs.storage()) || ...))
    throw InvalidInput("the result cannot overwrite an input");
  return tiles;
}

inline void require_same_cuts(const Partition& one, std::string_view one_name, const Partition& other,
                              std::string_view other_name) {
  if (one.entries() != other.entries()) {
    throw InvalidInput(fmt::format("the {} number {}, but the {} number {}", one_name, one.entries(),
                                   other_name, other.entries()));
  }
  if (one != other) {
    throw InvalidInput(
        fmt::format("the {} come in tiles of {}, but the {} in tiles of {}; give both one tile size",
                    one_name, one.size({}), other_name, other.size({})));
  }
}

}  // namespace tegula::detail
