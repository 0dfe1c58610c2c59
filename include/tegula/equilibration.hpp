#pragma once

#include <vector>

#include "tegula/tile_matrix.hpp"

namespace tegula {

/// Positive weights R and C for a matrix's rows and columns, in the user's numbering.
struct Equilibration {
  std::vector<double> rows;
  std::vector<double> columns;
};

/// Waits, and gives powers of two, which round nothing, such that each row and column of R A C has a largest
/// magnitude from 1 to 2, unless it is zero.
template <Scalar T>
TEGULA_EXPORT Equilibration equilibration(const TileMatrix<T>& a);

}  // namespace tegula
