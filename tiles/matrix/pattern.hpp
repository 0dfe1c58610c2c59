#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/tasks/tile_set.hpp"

namespace tegula::detail {

/// Which tiles of a matrix exist.
class Pattern {
 public:
  /// Each column lists its rows in rising order.
  Pattern(Index rows, std::vector<std::vector<TileIndex>> columns);

  /// All tiles, or those of one triangle with the diagonal.
  static Pattern dense(Index rows, Index columns, std::optional<Triangle> only = std::nullopt);

  [[nodiscard]] std::span<const TileIndex> column(TileIndex j) const { return columns_[number(j)]; }
  [[nodiscard]] std::span<const TileIndex> row(TileIndex i) const { return rows_[number(i)]; }
  [[nodiscard]] Index count() const { return column_starts_.back(); }
  /// A number below count() that no other tile has, if the tile exists.
  [[nodiscard]] std::optional<Index> find(TilePosition tile) const;
  /// The same for a tile that must exist.
  [[nodiscard]] Index serial(TilePosition tile) const;
  [[nodiscard]] Pattern transposed() const { return {std::ssize(columns_), rows_}; }
  /// United with its transpose, for a square pattern.
  [[nodiscard]] Pattern symmetric() const;

  void for_each(auto&& visit) const {
    for (Index j = 0; j < std::ssize(columns_); ++j) {
      for (const TileIndex i : columns_[j]) visit(TilePosition{i, TileIndex{j}});
    }
  }

 private:
  std::vector<std::vector<TileIndex>> columns_;
  std::vector<std::vector<TileIndex>> rows_;
  std::vector<Index> column_starts_{0};
};

}  // namespace tegula::detail
