#pragma once

#include <fmt/format.h>

#include <string>

#include "tegula/types.hpp"

namespace tegula::detail {

/// What a pointer of compressed rows or columns may be: they start at `base`, never fall, and end after the
/// last entry.
class PointerRange {
 public:
  /// For pointer k of 0 to `last`. `previous` is pointer k − 1, or `base` for the first.
  PointerRange(Index k, Index last, Index previous, Index entries, Index base)
      : least_(k == last ? entries + base : previous), most_(k == 0 ? base : entries + base) {}

  [[nodiscard]] bool holds(Index pointer) const { return pointer >= least_ && pointer <= most_; }
  [[nodiscard]] std::string text() const {
    return least_ >= most_ ? fmt::to_string(least_) : fmt::format("from {} to {}", least_, most_);
  }

 private:
  Index least_;
  Index most_;
};

}  // namespace tegula::detail
