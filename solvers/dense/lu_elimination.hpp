#pragma once

#include "core/tasks/lineage.hpp"
#include "tegula/lu.hpp"
#include "tiles/matrix/figures.hpp"

namespace tegula::detail {

/// The arithmetic of a factorization's updates: in the matrix's own type, or on half-precision copies.
enum class Updates { native, half };

/// What LU leaves besides the factor.
struct Exchanged {
  Future<Determinant> determinant;
  /// Each step's exchanges, counted through the tiles of its panel; null without pivoting.
  std::shared_ptr<const Figures> swaps;
  /// A call that fails if a pivot is zero.
  std::shared_ptr<Lineage> nonsingular;
};

/// What a factor's solves need besides its tiles.
struct LuParts {
  std::shared_ptr<const Figures> swaps;
  /// If set, it is the factor of R A C.
  std::optional<Equilibration> weights;
};

/// Tiles of column j, in the rows that the panel of step k has.
template <class T>
std::vector<TileRef<T>> beside_panel(const Tiles<T>& a, TileIndex k, const Tiles<T>& of, TileIndex j) {
  std::vector<TileRef<T>> tiles{of(k, j)};
  for (const TileIndex i : a.below(k)) tiles.push_back(of(i, j));
  return tiles;
}

/// Submits P a = l u, for a general a as it is stored, with the pattern of lu_geometry and square diagonal
/// tiles but for the last. Unless a has all its tiles, exchanges are not made in earlier columns of tiles,
/// where they would fill more. Only single precision has half-precision updates.
template <class T>
Exchanged eliminate_general(const Tiles<T>& a, Pivoting pivoting, Updates updates);

/// Submits b = op(A)⁻¹ b.
template <class T>
void substitute_general(const Tiles<T>& factor, const Exchanged& exchanged, Orientation op,
                        const Tiles<T>& b);

/// Both, for those who make their own tiles.
template <class T>
Lu<T> lu_of_tiles(const Tiles<T>& a, Pivoting pivoting, Updates updates = Updates::native);

/// The factorization that has been made already, of a nonsingular matrix. `swaps` are empty without pivoting.
template <class T>
Lu<T> lu_with(const Tiles<T>& factor, const Future<Determinant>& determinant, std::vector<double> swaps,
              const std::optional<Equilibration>& weights);

}  // namespace tegula::detail
