#pragma once

#include "tegula/core/internals.hpp"
#include "tegula/tiles/tile_matrix.hpp"
#include "tegula/tiles/tiles.hpp"

namespace tegula::detail {

/// A dense matrix over any source.
template <Scalar T>
TileMatrix<T> matrix_from(Runtime& runtime, Index rows, Index columns, const Layout& layout, Source source) {
  const std::shared_ptr<Context>& context = Internals::context(runtime);
  const bool takes_memory = !source.array && !source.read_only;
  const bool fills_now = takes_memory && source.function;
  auto storage = std::make_shared<Storage>(
      context, dense_geometry(*context, rows, columns, layout, takes_memory ? sizeof(T) : 0), sizeof(T),
      std::move(source), stored_triangle(layout.structure));
  if (fills_now) storage->fill();
  return Internals::make<TileMatrix<T>>(Tiles<T>(std::move(storage), layout.structure));
}

}  // namespace tegula::detail
