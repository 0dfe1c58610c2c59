#pragma once

#include <type_traits>

#include "tegula/tile_matrix.hpp"

namespace tegula {

/// A matrix with the entries and the layout of `a`, in tiles of its own.
template <Scalar T>
TileMatrix<T> copy(const TileMatrix<T>& a);

/// b = b + a
template <Scalar T>
void add(const TileMatrix<T>& a, TileMatrix<T>& b);

/// c = alpha op(a) op(b) + beta c. With beta = 0 the old entries of c do not matter.
template <Scalar T>
void multiply(std::type_identity_t<T> alpha, const TileMatrix<T>& a, const TileMatrix<T>& b,
              std::type_identity_t<T> beta, TileMatrix<T>& c, Op op_a = Op::none, Op op_b = Op::none);

/// b − a x
template <Scalar T>
TileMatrix<T> residual(const TileMatrix<T>& a, const TileMatrix<T>& x, const TileMatrix<T>& b);

}  // namespace tegula
