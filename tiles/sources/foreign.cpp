#include "tiles/sources/foreign.hpp"

#include <fmt/format.h>

#include <set>

#include "core/runtime/context.hpp"
#include "tegula/error.hpp"
#include "tiles/sources/users_arrays.hpp"

namespace tegula::detail {
namespace {

// Without owners.
Geometry cut_into(const Context& context, const Shape& shape, Index tile_rows, Index tile_columns) {
  const auto cut_by = [&](Index rows, Index columns, Index tile) {
    return dense_geometry(context, rows, columns, {shape.structure, tile}, 0);
  };
  if (shape.rows == shape.columns) {
    if (std::min(tile_rows, shape.rows) == std::min(tile_columns, shape.rows))
      return cut_by(shape.rows, shape.columns, tile_rows);
    throw InvalidInput(
        fmt::format("a square matrix needs square tiles, not {} x {}", tile_rows, tile_columns));
  }
  check_layout(context, shape.rows, shape.columns, {shape.structure});
  const Partition rows = cut_by(shape.rows, 0, tile_rows).rows;
  const Partition columns = cut_by(0, shape.columns, tile_columns).columns;
  context.budget().require_room(static_cast<double>(rows.count()) * static_cast<double>(columns.count()) *
                                bytes_per_tile / context.communicator().size());
  return {rows, columns, Pattern::dense(rows.count(), columns.count()), nullptr};
}

[[noreturn]] void refuse_tile(Index row, Index column, const std::string& fault) {
  throw InvalidInput(fmt::format("the tile after {} rows and {} columns {}", row, column, fault));
}

Extent extent_of(const TileHandle& tile, Index element_size) {
  const auto [row, column, handle] = tile;
  if (handle == nullptr || starpu_data_get_interface_id(handle) != STARPU_MATRIX_INTERFACE_ID)
    refuse_tile(row, column, "has no handle of StarPU's matrix interface");
  if (const auto size = static_cast<Index>(starpu_matrix_get_elemsize(handle)); size != element_size)
    refuse_tile(row, column, fmt::format("has entries of {} bytes, not {}", size, element_size));
  if (starpu_data_get_sequential_consistency_flag(handle) == 0)
    refuse_tile(row, column, "lacks sequential consistency, by which tasks order themselves");
  return {static_cast<int>(starpu_matrix_get_nx(handle)), static_cast<int>(starpu_matrix_get_ny(handle))};
}

// This rank's handles, by serial.
std::vector<Handle> place_handles(const Geometry& geometry, const std::vector<TileHandle>& tiles,
                                  Extent largest, Index element_size) {
  std::vector<Handle> handles(geometry.pattern.count());
  std::set<Handle> seen;
  for (const TileHandle& tile : tiles) {
    const auto [row, column, handle] = tile;
    if (std::min(row, column) < 0 || row >= geometry.rows.entries() || column >= geometry.columns.entries())
      refuse_tile(row, column, "is outside the matrix");
    if (row % largest.rows != 0 || column % largest.columns != 0)
      refuse_tile(row, column,
                  fmt::format("is off the grid of {} x {} tiles", largest.rows, largest.columns));
    const TilePosition position{TileIndex{row / largest.rows}, TileIndex{column / largest.columns}};
    const Extent wanted{geometry.rows.size(position.row), geometry.columns.size(position.column)};
    if (const auto [rows, columns] = extent_of(tile, element_size);
        rows != wanted.rows || columns != wanted.columns)
      refuse_tile(row, column,
                  fmt::format("must be {} x {}, not {} x {}", wanted.rows, wanted.columns, rows, columns));
    if (!seen.insert(handle).second) refuse_tile(row, column, "has the handle of another");
    const std::optional<Index> serial = geometry.pattern.find(position);
    if (serial && std::exchange(handles[*serial], handle) != nullptr)
      refuse_tile(row, column, "is given twice");
  }
  return handles;
}

/// How the tiles of one direction go round a grid.
struct Cycle {
  const Partition& cuts;
  Index length;
  Index first;

  [[nodiscard]] Index entries_at(Index place) const {
    Index entries = 0;
    for (const TileIndex k : cuts.tiles())
      entries += (number(k) + first) % length == place ? cuts.size(k) : 0;
    return entries;
  }
};

}  // namespace

Foreign in_handles(const Context& context, const Shape& shape, const std::vector<TileHandle>& tiles) {
  context.require_attached();
  const Communicator& ranks = context.communicator();
  Extent largest{1, 1};
  ranks.together([&] {
    for (const TileHandle& tile : tiles) {
      const auto [rows, columns] = extent_of(tile, shape.element_size);
      largest = {std::max(largest.rows, rows), std::max(largest.columns, columns)};
    }
  });
  largest = {static_cast<int>(-ranks.minimum(-largest.rows)),
             static_cast<int>(-ranks.minimum(-largest.columns))};
  if (ranks.total(std::ssize(tiles)) == 0 && std::min(shape.rows, shape.columns) > 0)
    refuse_tile(0, 0, "is missing");
  Geometry geometry = cut_into(context, shape, largest.rows, largest.columns);
  std::vector<Handle> handles;
  ranks.together([&] { handles = place_handles(geometry, tiles, largest, shape.element_size); });

  std::vector<double> holders(handles.size());
  std::vector<int> owners(handles.size());
  for (std::size_t serial = 0; serial < handles.size(); ++serial) {
    if (handles[serial] == nullptr) continue;
    holders[serial] = 1;
    owners[serial] = ranks.rank();
  }
  ranks.sum(holders);
  ranks.merge(owners);
  geometry.pattern.for_each([&](TilePosition tile) {
    if (const double count = holders[geometry.pattern.serial(tile)]; count != 1)
      refuse_tile(
          geometry.rows.start(tile.row), geometry.columns.start(tile.column),
          count == 0 ? "is missing" : "is given by several ranks; each gives only those that it owns");
  });
  // Matrices that are made from this one have other tiles: transposed ones, or more of them.
  geometry.owner = [known = std::make_shared<const std::pair<Geometry, std::vector<int>>>(
                        geometry, std::move(owners))](TilePosition tile) {
    const auto& [own, of_serial] = *known;
    if (of_serial.empty()) return 0;
    const TileIndex i{number(tile.row) % own.rows.count()};
    const TileIndex j{number(tile.column) % own.columns.count()};
    const std::optional<Index> serial = own.pattern.find({i, j});
    return of_serial[serial ? *serial : own.pattern.serial({j, i})];
  };
  return {std::move(geometry), {.handles = std::move(handles)}};
}

Foreign in_local_array(const Context& context, const Shape& shape, const void* data, Index ld,
                       const BlockCyclic& cyclic) {
  const Communicator& ranks = context.communicator();
  const Grid grid = cyclic.grid;
  std::optional<Foreign> result;
  ranks.together([&] {
    check_grid({.grid = grid}, ranks.size());
    if (std::min(cyclic.block_rows, cyclic.block_columns) < 1)
      throw InvalidInput(fmt::format("a block cannot be {} x {}", cyclic.block_rows, cyclic.block_columns));
    if (std::min(cyclic.first_row, cyclic.first_column) < 0 || cyclic.first_row >= grid.rows ||
        cyclic.first_column >= grid.columns)
      throw InvalidInput(fmt::format("a {} x {} grid has no first process at ({}, {})", grid.rows,
                                     grid.columns, cyclic.first_row, cyclic.first_column));
    Geometry geometry = cut_into(context, shape, cyclic.block_rows, cyclic.block_columns);
    geometry.owner = [cyclic, grid](TilePosition tile) {
      const Index row = (number(tile.row) + cyclic.first_row) % grid.rows;
      const Index column = (number(tile.column) + cyclic.first_column) % grid.columns;
      return static_cast<int>(cyclic.ranks_by_columns ? row + column * grid.rows
                                                      : row * grid.columns + column);
    };
    const int rank = ranks.rank();
    const int my_row = cyclic.ranks_by_columns ? rank % grid.rows : rank / grid.columns;
    const int my_column = cyclic.ranks_by_columns ? rank / grid.rows : rank % grid.columns;
    Source source = viewed(data, Cycle{geometry.rows, grid.rows, cyclic.first_row}.entries_at(my_row),
                           Cycle{geometry.columns, grid.columns, cyclic.first_column}.entries_at(my_column),
                           ld, shape.element_size, false);
    source.local_start = [cyclic, grid](TilePosition tile) {
      return std::pair{number(tile.row) / grid.rows * cyclic.block_rows,
                       number(tile.column) / grid.columns * cyclic.block_columns};
    };
    result.emplace(Foreign{std::move(geometry), std::move(source)});
  });
  return std::move(*result);
}

}  // namespace tegula::detail
