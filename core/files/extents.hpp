#pragma once

#include <map>
#include <set>

#include "tegula/types.hpp"

namespace tegula::detail {

/// Places stretches in a file, each in the smallest gap that holds it, or else at the end.
class Extents {
 public:
  Index take(Index length) {
    const auto gap = by_length_.lower_bound({length, 0});
    if (gap == by_length_.end()) return (end_ += length) - length;
    const auto [room, offset] = *gap;
    remove_gap(by_offset_.find(offset));
    if (room > length) add_gap(offset + length, room - length);
    return offset;
  }

  void give_back(Index offset, Index length) {
    if (length == 0) return;
    Index end = offset + length;
    if (const auto after = by_offset_.find(end); after != by_offset_.end()) end += remove_gap(after);
    if (auto before = by_offset_.lower_bound(offset); before != by_offset_.begin()) {
      if (--before; before->first + before->second == offset) offset -= remove_gap(before);
    }
    if (end == end_) {
      end_ = offset;
    } else {
      add_gap(offset, end - offset);
    }
  }

 private:
  void add_gap(Index offset, Index length) {
    by_offset_.emplace(offset, length);
    by_length_.emplace(length, offset);
  }
  /// Gives its length.
  Index remove_gap(std::map<Index, Index>::iterator gap) {
    const auto [offset, length] = *gap;
    by_length_.erase({length, offset});
    by_offset_.erase(gap);
    return length;
  }

  Index end_ = 0;
  std::map<Index, Index> by_offset_;
  std::set<std::pair<Index, Index>> by_length_;
};

}  // namespace tegula::detail
