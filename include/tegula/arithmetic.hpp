#pragma once

/// \file
/// Copies, sums and products of tile matrices.

#include <type_traits>

#include "tegula/tile_matrix.hpp"

namespace tegula {

/// Submits a copy of `a` into new tiles, with the same layout.
template <Scalar T>
TEGULA_EXPORT TileMatrix<T> copy(const TileMatrix<T>& a);

/// Submits b = b + a. `a` may have any structure.
template <Scalar T>
TEGULA_EXPORT void add(const TileMatrix<T>& a, TileMatrix<T>& b);

/// Submits c = alpha op_a(a) op_b(b) + beta c. `a` and `b` may have any structure. With beta = 0 the old
/// entries of `c` do not matter. Throws InvalidInput if `a` and `b` differ in tile size or ordering, and
/// neither is dense and general.
template <Scalar T>
TEGULA_EXPORT void multiply(std::type_identity_t<T> alpha, const TileMatrix<T>& a, const TileMatrix<T>& b,
                            std::type_identity_t<T> beta, TileMatrix<T>& c, Op op_a = Op::none,
                            Op op_b = Op::none);

/// Submits b − a x, and gives it as a new matrix. `b` must be dense and general.
template <Scalar T>
TEGULA_EXPORT TileMatrix<T> residual(const TileMatrix<T>& a, const TileMatrix<T>& x, const TileMatrix<T>& b);

}  // namespace tegula
