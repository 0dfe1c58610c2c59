#pragma once

#include "tegula/core/types.hpp"

namespace tegula {

/// Which entries a matrix stores, and what the others are. Entries outside a stored triangle are never used
/// and never changed. For real types, Hermitian means symmetric.
enum class Structure { general, hermitian_lower, hermitian_upper, lower_triangular, upper_triangular };

/// The ranks, arranged in rows and columns, over which tiles are dealt cyclically.
struct Grid {
  int rows = 0;
  int columns = 0;
};

/// How a matrix is stored. What is left at 0 is chosen from its size and the hardware, alike for all
/// matrices, so that any two whose sizes agree can be used together.
struct Layout {
  Structure structure = Structure::general;
  /// The rows and columns in a tile. The last tile in each direction may have fewer.
  Index tile = 0;
  Grid grid = {};
};

}  // namespace tegula
