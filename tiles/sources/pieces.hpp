#pragma once

// A matrix that the user holds as arrays at given places: one dense array, a band, or blocks.

#include <unordered_map>

#include "core/device/cpu.hpp"
#include "tiles/banded/tiling.hpp"

namespace tegula::detail {

struct Piece {
  Index row = 0;
  Index column = 0;
  RawBlock array;
  /// Those of its entries that exist, as diagonals of the whole matrix. The others may lie outside the array.
  Diagonals only;
};

/// Throws InvalidInput if two pieces have a place in common.
void require_disjoint(const std::vector<Piece>& pieces);

/// Throws unless a matrix of pieces can have this order, layout and ordering.
void check_pieces(const Context& context, Index n, const Layout& layout, Ordering ordering);
[[noreturn]] void refuse_reordered_factor();

/// Tiles that follow the edges of the pieces, in the user's order or from both ends.
Tiling tiling_of(const Context& context, const std::vector<Piece>& pieces, Index n, const Layout& layout,
                 Ordering ordering);

/// The parts of pieces that each tile of a matrix holds.
class PieceMap {
 public:
  /// Throws InvalidInput unless each tile is a run of the user's rows and columns, and the matrix, if
  /// reordered, is Hermitian. `adjoint` is that of the scalar type.
  PieceMap(const std::vector<Piece>& pieces, const Geometry& geometry, Structure structure,
           Orientation adjoint);

  [[nodiscard]] bool has_entries(Index serial) const { return parts_.contains(serial); }
  /// The parts that no tile holds, each with the diagonals in its own coordinates.
  [[nodiscard]] const std::vector<Piece>& outside() const { return outside_; }

  /// Fills the tile with this serial number, with zeros where no piece is.
  void load(Cpu& cpu, Index serial, const RawBlock& tile) const;
  void store(Cpu& cpu, Index serial, const RawBlock& tile) const;

 private:
  struct Part {
    /// Its place is within the tile, and its diagonals are its own.
    Piece piece;
    Orientation seen;

    [[nodiscard]] RawBlock in(const RawBlock& tile) const {
      const auto [rows, columns] = seen(piece.array.rows, piece.array.columns);
      return tile.part(piece.row, piece.column, rows, columns);
    }
  };

  std::unordered_map<Index, std::vector<Part>> parts_;
  std::vector<Piece> outside_;
};

}  // namespace tegula::detail
