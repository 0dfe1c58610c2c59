#pragma once

#include "core/memory/memory.hpp"
#include "tiles/matrix/geometry.hpp"

namespace tegula::detail {

struct Located {
  TilePosition tile;
  Spot spot;
  /// The tile holds the conjugate, as the transposed entry.
  bool is_transposed = false;
};

/// Where a matrix's tiles have an entry of the user's numbering, if they do. Many threads call it at once.
using Locator = std::function<std::optional<Located>(Index row, Index column)>;

/// For tiles that are blocks of the matrix in some order.
Locator locator_of(const Geometry& geometry, Structure structure);

}  // namespace tegula::detail
