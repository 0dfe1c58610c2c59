#pragma once

// Sparse matrices of about n rows, with both triangles. The first five are positive definite.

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
/// The conditions of an optimal control of the Laplacian on a square: symmetric, with a block of zeros.
CsrMatrix kkt_2d(Index n);
/// Diffusion and a strong wind on a square, and on a cube.
CsrMatrix wind_2d(Index n);
CsrMatrix wind_3d(Index n);
/// A real list of entries.
CsrMatrix list_in_file(const std::string& path);

}  // namespace tegula::detail
