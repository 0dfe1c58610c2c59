#pragma once

#include "codelets/blas/blas.hpp"
#include "tegula/factorization.hpp"
#include "tiles/matrix/figures.hpp"

namespace tegula::detail {

/// What a factorization needs of its pivots. Those that must be positive are Cholesky's, and so square roots.
enum class Demand { positive, nonzero, finite };

/// The user's number for column i of diagonal tile k.
using Numbering = std::function<Index(Index k, Index i)>;

inline Numbering numbering_of(const Partition& columns) {
  return [columns](Index k, Index i) { return columns.users(columns.start(TileIndex{k}) + i); };
}

/// From the Pivots of each diagonal tile. Throws unless they meet the demand.
Determinant determinant_from(std::span<const Pivots> tiles, const Numbering& column_of, Demand demand);

/// Makes it the flow's check that `pivots`, the Pivots of each diagonal tile, meet the demand.
Future<Determinant> judge_pivots(Flow& flow, const Figures& pivots, const Numbering& column_of,
                                 Demand demand);

}  // namespace tegula::detail
