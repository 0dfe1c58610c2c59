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
  const auto tiles =
      Tiles<T>::from(context, dense_geometry(*context, rows, columns, layout, takes_memory ? sizeof(T) : 0),
                     layout.structure, std::move(source));
  if (fills_now) tiles.storage().fill();
  return Internals::make<TileMatrix<T>>(tiles);
}

}  // namespace tegula::detail
