#pragma once

#include "tegula/factorization.hpp"
#include "tiles/matrix/figures.hpp"

namespace tegula::detail {

/// What a factorization needs of its pivots. Those that must be positive are Cholesky's, and so square roots.
enum class Demand { positive, nonzero, finite };

/// Makes it the flow's check that `pivots`, the Pivots of each diagonal tile, meet the demand.
Future<Determinant> judge_pivots(Flow& flow, const Figures& pivots, const Partition& columns, Demand demand);

}  // namespace tegula::detail
