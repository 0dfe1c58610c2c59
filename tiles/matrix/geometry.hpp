#pragma once

#include <optional>

#include "tegula/layout.hpp"
#include "tiles/matrix/distribution.hpp"
#include "tiles/matrix/partition.hpp"
#include "tiles/matrix/pattern.hpp"

namespace tegula::detail {

class Context;

/// Where a matrix's entries are: all that distinguishes a dense matrix from a band or a sparse one.
struct Geometry {
  Partition rows;
  Partition columns;
  Pattern pattern;
  Distribution owner;
  /// Each rank has runs of a square matrix's columns, so a vector's rows belong with the diagonal.
  bool in_runs = false;
};

constexpr std::optional<Triangle> stored_triangle(Structure structure) {
  if (structure == Structure::general) return std::nullopt;
  const bool lower = structure == Structure::hermitian_lower || structure == Structure::lower_triangular;
  return lower ? Triangle::lower : Triangle::upper;
}

constexpr bool is_hermitian(Structure structure) {
  return structure == Structure::hermitian_lower || structure == Structure::hermitian_upper;
}

/// Whether a row and a column, of entries or of tiles, meet outside the triangle that is stored.
constexpr bool is_outside(Structure structure, const auto& row, const auto& column) {
  const std::optional<Triangle> triangle = stored_triangle(structure);
  return triangle && (triangle == Triangle::lower ? row < column : row > column);
}

constexpr Structure triangular(Triangle triangle) {
  return triangle == Triangle::lower ? Structure::lower_triangular : Structure::upper_triangular;
}

constexpr Structure hermitian(Triangle triangle) {
  return triangle == Triangle::lower ? Structure::hermitian_lower : Structure::hermitian_upper;
}

/// Distributes a rank's tiles over its GPUs as a matrix is distributed over ranks. Null for one GPU, and for
/// a band or a few columns, of which some GPUs would get nothing.
Distribution homes_on_gpus(const Geometry& geometry, std::optional<Triangle> triangle, int rank, int gpus);

/// What StarPU and we keep about a tile besides its entries.
inline constexpr double bytes_per_tile = 12e3;

/// Throws InvalidInput unless the layout suits a matrix of this size.
void check_layout(const Context& context, Index rows, Index columns, const Layout& layout);

/// Checks the layout. `stored_bytes` is the memory that an entry will take: a size that cannot fit is refused
/// here, before its pattern is built.
Geometry dense_geometry(const Context& context, Index rows, Index columns, const Layout& layout,
                        Index stored_bytes);

}  // namespace tegula::detail
