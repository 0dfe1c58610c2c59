#pragma once

#include "tegula/types.hpp"

namespace tegula::detail {

/// One of `count` equal parts of something that ranks have in common.
struct Share {
  int position = 0;
  int count = 1;

  /// Its run of so many items.
  [[nodiscard]] Index first_of(Index items) const { return items * position / count; }
  [[nodiscard]] Index end_of(Index items) const { return items * (position + 1) / count; }
};

}  // namespace tegula::detail
