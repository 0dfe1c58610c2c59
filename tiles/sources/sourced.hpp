#pragma once

#include "core/base/internals.hpp"
#include "core/runtime/context.hpp"
#include "tegula/tile_matrix.hpp"
#include "tiles/matrix/tiles.hpp"
#include "tiles/sources/pieces.hpp"

namespace tegula::detail {

/// A dense matrix over any source.
template <Scalar T>
TileMatrix<T> matrix_from(const std::shared_ptr<Context>& context, Index rows, Index columns,
                          const Layout& layout, Source source) {
  const bool takes_memory = !source.array && !source.read_only;
  const bool fills_now = takes_memory && source.function;
  const auto tiles =
      Tiles<T>::from(context, dense_geometry(*context, rows, columns, layout, takes_memory ? sizeof(T) : 0),
                     layout.structure, std::move(source));
  if (fills_now) tiles.storage().fill();
  return Internals::make<TileMatrix<T>>(tiles);
}

template <Scalar T>
TileMatrix<T> matrix_from(Runtime& runtime, Index rows, Index columns, const Layout& layout, Source source) {
  return matrix_from<T>(Internals::context(runtime), rows, columns, layout, std::move(source));
}

/// A read-only square matrix over checked pieces.
template <class T>
Tiles<T> tiles_of_pieces(const std::shared_ptr<Context>& context, Index n, const Layout& layout,
                         Ordering ordering, const std::vector<Piece>& pieces) {
  std::shared_ptr<const Geometry> geometry;
  std::shared_ptr<const PieceMap> map;
  context->communicator().together([&] {
    geometry = std::make_shared<const Geometry>(tiling_of(*context, pieces, n, layout, ordering).geometry);
    map = std::make_shared<const PieceMap>(pieces, *geometry, layout.structure, as_adjoint<T>);
  });
  const auto load = [geometry, map](Cpu& cpu, TilePosition tile, Index /*row*/, Index /*column*/,
                                    const RawBlock& block) {
    map->load(cpu, geometry->pattern.serial(tile), block);
  };
  return Tiles<T>::from(context, *geometry, layout.structure,
                        {.function = load, .borrows = true, .read_only = true});
}

/// A view of columns that every rank holds whole, one after the other. Short ones are in wide tiles.
template <Scalar T>
TileMatrix<T> view_of_columns(const std::shared_ptr<Context>& context, std::vector<T>& columns, Index rows,
                              Index tile) {
  constexpr Index side_worth_a_task = 4096;
  if (tile >= rows && tile < side_worth_a_task / std::max<Index>(rows, 1))
    tile = side_worth_a_task / std::max<Index>(rows, 1);
  const RawBlock array{
      column_of(columns).data, rows, std::ssize(columns) / std::max<Index>(rows, 1), rows, sizeof(T), {}};
  // They are kept where square tiles would be. StarPU would move them there one by one, and the cores do so
  // side by side.
  const Index side = std::min(tile, rows);
  const bool starts_on_gpu =
      context->common().ranks == 1 && context->common().gpus == 1 && is_large_for_cores(side * side);
  return matrix_from<T>(context, rows, array.columns, {.tile = tile},
                        {.array = array, .on_gpus = starts_on_gpu ? std::optional(true) : std::nullopt});
}

}  // namespace tegula::detail
