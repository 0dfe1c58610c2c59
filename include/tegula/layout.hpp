#pragma once

#include <functional>

#include "tegula/types.hpp"

namespace tegula {

/// Which entries a matrix stores, and what the others are. Entries outside a stored triangle are never used
/// and never changed. For real types, Hermitian means symmetric.
enum class Structure { general, hermitian_lower, hermitian_upper, lower_triangular, upper_triangular };

/// The ranks, arranged in rows and columns, over which tiles are distributed cyclically.
struct Grid {
  int rows = 0;
  int columns = 0;
};

/// How ScaLAPACK distributes a matrix: the MB, NB, RSRC and CSRC of its descriptor, and the grid of its
/// context.
struct BlockCyclic {
  Index block_rows = 0;
  Index block_columns = 0;
  Grid grid = {};
  /// The place in the grid that has the first block.
  int first_row = 0;
  int first_column = 0;
  /// Whether ranks fill the grid column by column, and not row by row.
  bool ranks_by_columns = false;
};

/// The order in which the rows of a band, block or sparse matrix are eliminated. It changes time, memory and
/// rounding, but all arguments and results stay in the user's numbering.
enum class Ordering {
  /// Whichever of the others is predicted to take the least time.
  automatic,
  natural,
  /// Dense rows last, and the others as a narrow band: by reverse Cuthill-McKee, unless they are narrower as
  /// given.
  rcm,
  /// That band from both ends at once, which halves the critical path.
  both_ends,
  /// That band cut into runs of columns that are eliminated at once: one for each rank, or more if it is
  /// narrow.
  dissection,
  /// Approximate minimum degree.
  amd,
  /// Nested dissection of the matrix's graph, with minimum degree in the smallest parts.
  nested
};

/// Whether LU exchanges rows, so that each pivot is the largest entry left in its column.
enum class Pivoting { partial, none };

/// That of the products in a Cholesky factorization. Exact integer products are as accurate as the
/// hardware's own, and faster for a large matrix on a GPU. They serve tiles of real or complex doubles, if
/// the memory has room; anything else is native, whatever is asked for.
enum class Arithmetic { automatic, native, integer };

/// How a matrix is stored. What is left at 0 is chosen from its size and the hardware, such that any two
/// dense matrices whose sizes agree can be used together.
struct Layout {
  Structure structure = Structure::general;
  /// The rows and columns in a tile. The last tile in each direction may have fewer.
  Index tile = 0;
  Grid grid = {};
  /// In place of a grid: the rank that has a tile, by the tile's row and column from 0. It must give the same
  /// on all ranks.
  std::function<int(Index row, Index column)> owner = nullptr;
};

}  // namespace tegula
