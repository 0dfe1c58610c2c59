#pragma once

#include "tegula/tile_matrix.hpp"

namespace tegula {

/// Overwrites b with the x of op(a) x = b (left) or x op(a) = b (right), where a has a triangular structure.
/// As in BLAS, a zero on the diagonal gives infinite or NaN entries.
template <Scalar T>
void triangular_solve(Side side, Op op, const TileMatrix<T>& a, TileMatrix<T>& b);

}  // namespace tegula
