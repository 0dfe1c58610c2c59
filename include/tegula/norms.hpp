#pragma once

#include "tegula/future.hpp"
#include "tegula/tile_matrix.hpp"

namespace tegula {

/// The largest magnitude, column sum or row sum of magnitudes, or the root of the sum of their squares.
enum class Norm { max, one, infinity, frobenius };

/// Submits the norm of a matrix of any structure. One that holds a NaN has no finite norm.
template <Scalar T>
TEGULA_EXPORT Future<double> norm(const TileMatrix<T>& a, Norm kind);

/// Submits ‖b − a x‖∞ / (‖a‖∞ ‖x‖∞ + ‖b‖∞) in the worst column. It is NaN if one of those norms is not
/// finite.
template <Scalar T>
TEGULA_EXPORT Future<double> backward_error(const TileMatrix<T>& a, const TileMatrix<T>& x,
                                            const TileMatrix<T>& b);

}  // namespace tegula
