#pragma once

#include <type_traits>

#include "tegula/ell_matrix.hpp"

namespace tegula {

/// y = alpha a x + beta y, for dense general x and y. With beta = 0 the old entries of y are not read.
template <Scalar T>
void multiply(std::type_identity_t<T> alpha, const EllMatrix<T>& a, const TileMatrix<T>& x,
              std::type_identity_t<T> beta, TileMatrix<T>& y);

/// As one column, with zeros where a stores nothing.
template <Scalar T>
TileMatrix<T> diagonal(const EllMatrix<T>& a);

}  // namespace tegula
