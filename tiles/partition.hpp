#pragma once

#include <algorithm>
#include <vector>

#include "tegula/core/tile_set.hpp"

namespace tegula::detail {

/// The cuts of a matrix's rows, or of its columns, into tiles.
class Partition {
 public:
  /// `starts` rises from 0, and ends with the number of entries.
  explicit Partition(std::vector<Index> starts) : starts_(std::move(starts)) {
    for (Index k = 0; k + 1 < std::ssize(starts_); ++k) tiles_.push_back(TileIndex{k});
  }

  static Partition uniform(Index entries, Index tile) {
    std::vector<Index> starts{0};
    while (starts.back() < entries) starts.push_back(starts.back() + std::min(tile, entries - starts.back()));
    return Partition(std::move(starts));
  }

  [[nodiscard]] const std::vector<TileIndex>& tiles() const { return tiles_; }
  [[nodiscard]] Index count() const { return std::ssize(tiles_); }
  [[nodiscard]] Index entries() const { return starts_.back(); }
  [[nodiscard]] Index start(TileIndex k) const { return starts_[number(k)]; }
  [[nodiscard]] int size(TileIndex k) const { return static_cast<int>(starts_[number(k) + 1] - start(k)); }

  bool operator==(const Partition& other) const { return starts_ == other.starts_; }

 private:
  std::vector<Index> starts_;
  std::vector<TileIndex> tiles_;
};

}  // namespace tegula::detail
