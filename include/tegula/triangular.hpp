#pragma once

/// \file
/// Solves with a triangular tile matrix.

#include "tegula/tile_matrix.hpp"

namespace tegula {

/// Submits b = op(a)⁻¹ b for Side::left, or b = b op(a)⁻¹ for Side::right. As in the BLAS, a zero on the
/// diagonal gives infinite or NaN entries. Throws InvalidInput unless `a` has a triangular structure.
template <Scalar T>
TEGULA_EXPORT void triangular_solve(Side side, Op op, const TileMatrix<T>& a, TileMatrix<T>& b);

}  // namespace tegula
