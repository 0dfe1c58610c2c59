#pragma once

// Sparse positive definite matrices of about n rows, with both triangles.

#include <string>

#include "drivers/bench/problems/sparse_matrix.hpp"

namespace tegula::detail {

/// The Laplacian on a square.
CsrMatrix grid_2d(Index n);
/// The square of the graph Laplacian, plus 0.01 I, of the Delaunay mesh of random points: the precision of a
/// Matérn field.
CsrMatrix spde_2d(Index n);
/// The Laplacian on a cube.
CsrMatrix grid_3d(Index n);
/// Trilinear elements on a cube, with three coupled unknowns at each node.
CsrMatrix solid_3d(Index n);
/// A full band with ten diagonals on each side.
CsrMatrix band_10(Index n);
/// A real, symmetric list of entries.
CsrMatrix symmetric_in_file(const std::string& path);

}  // namespace tegula::detail
