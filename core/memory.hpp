#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "tegula/core/block.hpp"

namespace tegula::detail {

/// The kind of memory that an address is in.
struct Location {
  enum Kind { pageable, pinned, device } kind = pageable;
  /// CUDA's number of the device.
  int gpu = -1;
};

/// A column-major array of any scalar type, for code that only moves it.
struct RawBlock {
  std::byte* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index ld = 0;
  Index element_size = 0;
  Location location;

  [[nodiscard]] bool on_device() const { return location.kind == Location::device; }
  [[nodiscard]] Index column_bytes() const { return rows * element_size; }
  [[nodiscard]] Index pitch() const { return ld * element_size; }

  [[nodiscard]] RawBlock part(Index row, Index column, Index part_rows, Index part_columns) const {
    return {
        data + row * element_size + column * pitch(), part_rows, part_columns, ld, element_size, location};
  }
};

/// Fills or reads, in host memory, the columns of a block from `first_column` on.
using ColumnVisitor = std::function<void(Index first_column, const RawBlock& columns)>;

}  // namespace tegula::detail
