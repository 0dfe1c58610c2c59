#include "tiles/matrix/geometry.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "core/runtime/context.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

// StarPU counts a tile's entries in 32 bits.
constexpr Index largest_tile = 32768;

}  // namespace

Distribution homes_on_gpus(const Geometry& geometry, std::optional<Triangle> triangle, int rank, int gpus) {
  const Index rows = geometry.rows.count();
  const Index columns = geometry.columns.count();
  if (gpus < 2 || 2 * geometry.pattern.count() < rows * columns) return nullptr;
  // Counting only the rows and columns in which the rank has tiles keeps the two cycles apart.
  std::vector<Index> own_rows(rows + 1);
  std::vector<Index> own_columns(columns + 1);
  geometry.pattern.for_each([&](TilePosition tile) {
    if (geometry.owner(tile) == rank)
      own_rows[number(tile.row) + 1] = own_columns[number(tile.column) + 1] = 1;
  });
  for (std::vector<Index>* own : {&own_rows, &own_columns})
    std::partial_sum(own->begin(), own->end(), own->begin());
  if (std::min(own_rows.back(), own_columns.back()) < gpus) return nullptr;
  const Structure structure = triangle ? hermitian(*triangle) : Structure::general;
  return [own_rows, own_columns, cyclic = distribution_of({structure}, gpus)](TilePosition tile) {
    return cyclic({TileIndex{own_rows[number(tile.row)]}, TileIndex{own_columns[number(tile.column)]}});
  };
}

void check_layout(const Context& context, Index rows, Index columns, const Layout& layout) {
  if (rows < 0 || columns < 0) throw InvalidInput(fmt::format("a matrix cannot be {} x {}", rows, columns));
  if (stored_triangle(layout.structure) && rows != columns) {
    throw InvalidInput(
        fmt::format("a Hermitian or triangular matrix must be square, not {} x {}", rows, columns));
  }
  if (layout.tile < 0 || std::min(layout.tile, std::max(rows, columns)) > largest_tile) {
    throw InvalidInput(fmt::format("the tile size must be from 1 to {}, not {}", largest_tile, layout.tile));
  }
  check_grid(layout, context.communicator().size());
}

Geometry dense_geometry(const Context& context, Index rows, Index columns, const Layout& layout,
                        Index stored_bytes) {
  check_layout(context, rows, columns, layout);
  const std::optional<Triangle> triangle = stored_triangle(layout.structure);
  const int ranks = context.communicator().size();
  const bool suits_lu = !triangle && rows == columns;
  const Index row_tile = layout.tile > 0 ? layout.tile : context.tuning().dense_tile(rows, suits_lu);
  const Index column_tile = layout.tile > 0 ? layout.tile : context.tuning().dense_tile(columns, suits_lu);

  // In floating point, since an absurd size overflows integers. An empty matrix still has partitions.
  const auto real = [](Index value) { return static_cast<double>(std::max<Index>(value, 1)); };
  const double tiles = std::ceil(real(rows) / real(row_tile)) * std::ceil(real(columns) / real(column_tile));
  const double bytes =
      real(rows) * real(columns) * static_cast<double>(stored_bytes) + tiles * bytes_per_tile;
  context.budget().require_room(bytes / (triangle ? 2 : 1) / ranks);

  Partition row_cuts = Partition::uniform(rows, row_tile);
  Partition column_cuts = Partition::uniform(columns, column_tile);
  Pattern pattern = Pattern::dense(row_cuts.count(), column_cuts.count(), triangle);
  return {std::move(row_cuts), std::move(column_cuts), std::move(pattern), distribution_of(layout, ranks)};
}

}  // namespace tegula::detail
