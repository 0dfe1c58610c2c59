#pragma once

/// \file
/// Norms and backward errors of tile matrices.

#include "tegula/future.hpp"
#include "tegula/tile_matrix.hpp"

namespace tegula {

/// The kinds of norm().
enum class Norm {
  /// The largest magnitude of an entry.
  max,
  /// The largest sum of magnitudes in a column.
  one,
  /// The largest sum of magnitudes in a row.
  infinity,
  /// The square root of the sum of all squared magnitudes.
  frobenius
};

/// Submits a norm of a matrix of any structure. If the matrix holds a NaN, the norm is not finite.
template <Scalar T>
TEGULA_EXPORT Future<double> norm(const TileMatrix<T>& a, Norm kind);

/// Submits the backward error of `x`: ‖b − a x‖∞ / (‖a‖∞ ‖x‖∞ + ‖b‖∞) in the worst column. It is NaN if one
/// of those norms is not finite.
template <Scalar T>
TEGULA_EXPORT Future<double> backward_error(const TileMatrix<T>& a, const TileMatrix<T>& x,
                                            const TileMatrix<T>& b);

}  // namespace tegula
