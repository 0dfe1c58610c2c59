#pragma once

// The forms in which users hold a matrix, as pieces. Each function throws InvalidInput on this rank alone.

#include "tegula/tile_matrix.hpp"
#include "tiles/matrix/storage.hpp"
#include "tiles/sources/pieces.hpp"

namespace tegula::detail {

/// The first leaves it to tasks to wait for the caller's stream.
Source viewed(const void* data, Index rows, Index columns, Index ld, Index element_size, bool read_only);
RawBlock users_array(const void* data, Index rows, Index columns, Index ld, Index element_size);

std::vector<Piece> dense_pieces(const RawBlock& array, Structure structure);
std::vector<Piece> band_pieces(const void* data, Index n, Index half_bandwidth, Index ld, Index element_size,
                               Structure structure);
/// The array has these diagonals, of which the structure's are taken.
std::vector<Piece> band_pieces(const void* data, Index n, Diagonals stored, Index ld, Index element_size,
                               Structure structure);

/// Adds a block to those of a matrix with this many rows and columns.
void add_block(std::vector<Piece>& pieces, const BlockArray<const void>& block, Index element_size,
               Index rows, Index columns, Structure structure);

template <class T>
std::vector<Piece> block_pieces(const std::vector<BlockArray<T>>& blocks, Index rows, Index columns,
                                Structure structure) {
  std::vector<Piece> pieces;
  for (const BlockArray<T>& block : blocks)
    add_block(pieces, {block.row, block.column, block.data, block.rows, block.columns, block.ld}, sizeof(T),
              rows, columns, structure);
  require_disjoint(pieces);
  return pieces;
}

}  // namespace tegula::detail
