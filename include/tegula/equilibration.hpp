#pragma once

/// \file
/// Scaling of rows and columns before LU.

#include <vector>

#include "tegula/tile_matrix.hpp"

namespace tegula {

/// Positive weights that scale a matrix A to R A C, in your numbering of the rows and columns.
struct Equilibration {
  /// The diagonal of R.
  std::vector<double> rows;
  /// The diagonal of C.
  std::vector<double> columns;
};

/// Waits, and gives weights such that the largest magnitude in each nonzero row and column of R A C is from 1
/// to 2. The weights are powers of two, so scaling rounds nothing. Pass them to lu().
template <Scalar T>
TEGULA_EXPORT Equilibration equilibration(const TileMatrix<T>& a);

}  // namespace tegula
