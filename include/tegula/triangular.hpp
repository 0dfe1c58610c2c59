#pragma once

#include "tegula/tile_matrix.hpp"

namespace tegula {

/// Submits the solve of op(a) x = b (left) or x op(a) = b (right), and x overwrites b. As in the BLAS, a zero
/// on the diagonal gives infinite or NaN entries. Throws InvalidInput unless a has a triangular structure.
template <Scalar T>
TEGULA_EXPORT void triangular_solve(Side side, Op op, const TileMatrix<T>& a, TileMatrix<T>& b);

}  // namespace tegula
