#pragma once

/// \file
/// How a matrix is stored, distributed, ordered and factored.

#include <functional>

#include "tegula/types.hpp"

namespace tegula {

/// Which entries a matrix stores, and what the others are. Entries outside a stored triangle are never used
/// and never changed. For real types, Hermitian means symmetric.
enum class Structure {
  /// All entries are stored.
  general,
  /// The matrix is Hermitian, and its lower triangle is stored.
  hermitian_lower,
  /// The matrix is Hermitian, and its upper triangle is stored.
  hermitian_upper,
  /// The lower triangle is stored, and the other entries are zero.
  lower_triangular,
  /// The upper triangle is stored, and the other entries are zero.
  upper_triangular
};

/// An arrangement of the ranks in rows and columns, over which tiles are distributed cyclically. If both are
/// 0, Tegula chooses the one with the least traffic.
struct Grid {
  /// The number of rows of ranks.
  int rows = 0;
  /// The number of columns of ranks.
  int columns = 0;
};

/// How ScaLAPACK distributes a matrix, for TileMatrix::local_view().
struct BlockCyclic {
  /// The rows in a block: the descriptor's MB.
  Index block_rows = 0;
  /// The columns in a block: the descriptor's NB. For a square matrix it must equal MB.
  Index block_columns = 0;
  /// The context's NPROW and NPCOL. The grid must hold all ranks.
  Grid grid = {};
  /// The row of the grid that has the first block: the descriptor's RSRC.
  int first_row = 0;
  /// The column of the grid that has the first block: the descriptor's CSRC.
  int first_column = 0;
  /// Whether the ranks fill the grid column by column, as with the order "Col", and not row by row.
  bool ranks_by_columns = false;
};

/// The order in which the rows of a band, block or sparse matrix are eliminated. It changes time, memory and
/// rounding, but all arguments and results stay in your numbering.
enum class Ordering {
  /// Whichever of the others is estimated to be the fastest.
  automatic,
  /// The order as given.
  natural,
  /// A narrow band by reverse Cuthill-McKee, unless the given order is narrower. Dense rows come last.
  rcm,
  /// The band of `rcm`, eliminated from both ends at once, which halves the critical path.
  both_ends,
  /// The band of `rcm`, cut into runs of columns that are eliminated at once. There is a run for each rank,
  /// or more if the band is narrow.
  dissection,
  /// Approximate minimum degree, which suits small meshes, trees and networks.
  amd,
  /// Nested dissection of the matrix's graph, with minimum degree in the smallest parts. It suits large
  /// meshes.
  nested
};

/// Whether LU exchanges rows.
enum class Pivoting {
  /// Rows are exchanged, so that each pivot is the largest entry left in its column.
  partial,
  /// Rows are not exchanged. This keeps a band narrow, and suits diagonally dominant matrices.
  none
};

/// How a Cholesky factorization computes its matrix products.
enum class Arithmetic {
  /// Whichever of the others is estimated to be faster.
  automatic,
  /// In the hardware's floating-point arithmetic.
  native,
  /// From exact products of 8-bit integers. This is as accurate as `native`, and faster for a large matrix on
  /// a GPU. It applies to tiles of real or complex doubles, if memory has room. Any other factorization is
  /// native, whatever you ask for.
  integer
};

/// How a TileMatrix is stored. What you leave at 0 is chosen from the matrix's size and the hardware, such
/// that any two dense matrices whose sizes agree can be used together.
///
/// Matrices in one call may have different tile sizes. A dense general one is then cut anew to suit the
/// others, through host memory. Two matrices of other kinds must agree.
struct Layout {
  /// Which entries are stored.
  Structure structure = Structure::general;
  /// The number of rows and columns in a tile, up to 32768. On several ranks a tile must be under 2 GiB. The
  /// last tile in each direction may be smaller.
  Index tile = 0;
  /// The grid of ranks over which the tiles are distributed.
  Grid grid = {};
  /// In place of `grid`: a function that gives the rank of a tile, from the tile's row and column counted
  /// from 0. It must give the same on all ranks.
  std::function<int(Index row, Index column)> owner = nullptr;
};

}  // namespace tegula
