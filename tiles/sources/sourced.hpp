#pragma once

#include "core/base/internals.hpp"
#include "tegula/tile_matrix.hpp"
#include "tiles/matrix/tiles.hpp"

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

/// A view of columns that every rank holds whole, one after the other. Short ones are in wide tiles.
template <Scalar T>
TileMatrix<T> view_of_columns(const std::shared_ptr<Context>& context, std::vector<T>& columns, Index rows,
                              Index tile) {
  constexpr Index side_worth_a_task = 4096;
  if (tile >= rows && tile < side_worth_a_task / std::max<Index>(rows, 1))
    tile = side_worth_a_task / std::max<Index>(rows, 1);
  const RawBlock array{
      column_of(columns).data, rows, std::ssize(columns) / std::max<Index>(rows, 1), rows, sizeof(T), {}};
  return matrix_from<T>(context, rows, array.columns, {.tile = tile}, {.array = array});
}

}  // namespace tegula::detail
