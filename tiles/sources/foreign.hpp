#pragma once

// Matrices whose tiles others have cut and distributed. Each function is collective, and throws on all ranks.

#include "tegula/tile_matrix.hpp"
#include "tiles/matrix/storage.hpp"

namespace tegula::detail {

struct Shape {
  Index rows = 0;
  Index columns = 0;
  Structure structure = Structure::general;
  Index element_size = 0;
};

struct Foreign {
  Geometry geometry;
  Source source;
};

Foreign in_handles(const Context& context, const Shape& shape, const std::vector<TileHandle>& tiles);
Foreign in_local_array(const Context& context, const Shape& shape, const void* data, Index ld,
                       const BlockCyclic& cyclic);

}  // namespace tegula::detail
