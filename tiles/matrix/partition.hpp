#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "core/tasks/tile_set.hpp"

namespace tegula::detail {

/// A row of a matrix that can be reordered. With more than 2³¹, its diagonal tiles alone would take
/// terabytes.
using Vertex = std::int32_t;
/// The user's row at each place.
using Order = std::vector<Vertex>;

/// The cuts of a matrix's rows, or of its columns, into tiles, and the order in which the tiles hold them.
class Partition {
 public:
  /// `starts` rises from 0, and ends with the number of entries. Without an order they keep the user's.
  explicit Partition(std::vector<Index> starts, Order order = {}) : starts_(std::move(starts)) {
    for (Index k = 0; k + 1 < std::ssize(starts_); ++k) tiles_.push_back(TileIndex{k});
    if (!std::ranges::is_sorted(order)) order_ = std::make_shared<const Order>(std::move(order));
  }

  /// Appends the cuts from the last one up to `end`.
  static void cut_evenly(std::vector<Index>& starts, Index end, Index tile) {
    while (starts.back() < end) starts.push_back(starts.back() + std::min(tile, end - starts.back()));
  }

  static Partition uniform(Index entries, Index tile) {
    std::vector<Index> starts{0};
    cut_evenly(starts, entries, tile);
    return Partition(std::move(starts));
  }

  [[nodiscard]] const std::vector<TileIndex>& tiles() const { return tiles_; }
  [[nodiscard]] const std::vector<Index>& starts() const { return starts_; }
  [[nodiscard]] Index count() const { return std::ssize(tiles_); }
  [[nodiscard]] Index entries() const { return starts_.back(); }
  [[nodiscard]] Index start(TileIndex k) const { return starts_[number(k)]; }
  [[nodiscard]] Index end(TileIndex k) const { return starts_[number(k) + 1]; }
  [[nodiscard]] int size(TileIndex k) const { return static_cast<int>(end(k) - start(k)); }
  [[nodiscard]] int largest_size() const {
    int largest = 0;
    for (const TileIndex k : tiles_) largest = std::max(largest, size(k));
    return largest;
  }

  [[nodiscard]] bool reordered() const { return order_ != nullptr; }
  /// The number that the user gives to the row at this place.
  [[nodiscard]] Index users(Index place) const { return order_ ? (*order_)[place] : place; }

  bool operator==(const Partition& other) const {
    return starts_ == other.starts_ &&
           (order_ == other.order_ || (order_ && other.order_ && *order_ == *other.order_));
  }

 private:
  std::vector<Index> starts_;
  std::vector<TileIndex> tiles_;
  std::shared_ptr<const Order> order_;
};

}  // namespace tegula::detail
