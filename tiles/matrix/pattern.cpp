#include "tiles/matrix/pattern.hpp"

#include <algorithm>
#include <stdexcept>

namespace tegula::detail {

Pattern::Pattern(Index rows, std::vector<std::vector<TileIndex>> columns)
    : columns_(std::move(columns)), rows_(rows) {
  for (const auto& column : columns_) column_starts_.push_back(count() + std::ssize(column));
  for_each([&](TilePosition tile) { rows_[number(tile.row)].push_back(tile.column); });
}

Pattern Pattern::dense(Index rows, Index columns, std::optional<Triangle> only) {
  std::vector<std::vector<TileIndex>> lists(columns);
  for (Index j = 0; j < columns; ++j) {
    const Index end = only == Triangle::upper ? std::min(j + 1, rows) : rows;
    for (Index i = only == Triangle::lower ? j : 0; i < end; ++i) lists[j].push_back(TileIndex{i});
  }
  return {rows, std::move(lists)};
}

Pattern Pattern::symmetric() const {
  std::vector<std::vector<TileIndex>> lists(columns_.size());
  for (std::size_t k = 0; k < lists.size(); ++k)
    std::ranges::set_union(columns_[k], rows_[k], std::back_inserter(lists[k]));
  return {std::ssize(rows_), std::move(lists)};
}

std::optional<Index> Pattern::find(TilePosition tile) const {
  const auto rows = column(tile.column);
  const auto found = std::ranges::lower_bound(rows, tile.row);
  if (found == rows.end() || *found != tile.row) return std::nullopt;
  return column_starts_[number(tile.column)] + (found - rows.begin());
}

Index Pattern::serial(TilePosition tile) const {
  if (const std::optional<Index> found = find(tile)) return *found;
  throw std::logic_error("a task names a tile outside the pattern");
}

}  // namespace tegula::detail
