#pragma once

#include "codelets/blas/blas.hpp"
#include "tegula/factorization.hpp"
#include "tiles/matrix/figures.hpp"

namespace tegula::detail {

/// What a factorization needs of its pivots. Those that must be positive are Cholesky's, and so square roots.
enum class Demand { positive, nonzero, finite };

/// From the Pivots of each diagonal tile. Throws unless they meet the demand. `column_of(k, i)` is the user's
/// number for column i of tile k.
Determinant determinant_from(std::span<const Pivots> tiles,
                             const std::function<Index(Index k, Index i)>& column_of, Demand demand);

/// Makes it the flow's check that `pivots`, the Pivots of each diagonal tile, meet the demand.
Future<Determinant> judge_pivots(Flow& flow, const Figures& pivots, const Partition& columns, Demand demand);

}  // namespace tegula::detail
