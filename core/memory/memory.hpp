#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "core/base/block.hpp"

namespace tegula::detail {

/// The kind of memory that an address is in.
struct Location {
  enum Kind { pageable, pinned, device } kind = pageable;
  /// CUDA's number of the device, or else -1 for the host, or this.
  int gpu = -1;
  static constexpr int on_disk = -2;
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

  [[nodiscard]] std::byte* at(Index row, Index column) const {
    return data + row * element_size + column * pitch();
  }
  [[nodiscard]] RawBlock part(Index row, Index column, Index part_rows, Index part_columns) const {
    return {at(row, column), part_rows, part_columns, ld, element_size, location};
  }
  /// For a block no larger than a tile.
  template <class T>
  [[nodiscard]] Block<T> as() const {
    return {reinterpret_cast<T*>(data),
            static_cast<int>(rows),
            static_cast<int>(columns),
            static_cast<int>(ld),
            {}};
  }
};

template <class T>
RawBlock column_in(const T* values, Index count, Location location) {
  return {reinterpret_cast<std::byte*>(const_cast<T*>(values)), count, 1, count, sizeof(T), location};
}

template <class T>
RawBlock column_of(std::vector<T>& values) {
  return column_in(values.data(), std::ssize(values), {});
}

/// Calls `use` with a scalar that can stand for one of this size while it is moved or conjugated.
void with_type_of_size(Index bytes, const auto& use) {
  if (bytes == sizeof(float)) return use(float{});
  bytes == sizeof(std::complex<float>) ? use(std::complex<float>{}) : use(std::complex<double>{});
}

/// The entries whose row less their column is from `lowest` to `highest`: all, a triangle or a band.
struct Diagonals {
  static constexpr Index far = std::numeric_limits<Index>::max() / 4;
  Index lowest = -far;
  Index highest = far;

  static Diagonals of(std::optional<Triangle> triangle) {
    return {triangle == Triangle::lower ? 0 : -far, triangle == Triangle::upper ? 0 : far};
  }
  /// The same entries, in the part that starts at (row, column).
  [[nodiscard]] Diagonals from(Index row, Index column) const {
    return {lowest - row + column, highest - row + column};
  }
  [[nodiscard]] Diagonals seen(Orientation change) const {
    return change.transposed ? Diagonals{-highest, -lowest} : *this;
  }
  [[nodiscard]] bool cover(const RawBlock& block) const {
    return lowest <= 1 - block.columns && highest >= block.rows - 1;
  }
  /// The first of their rows in a column of this length, and the row after the last.
  [[nodiscard]] std::pair<Index, Index> rows_in(Index column, Index rows) const {
    return {std::clamp<Index>(column + lowest, 0, rows), std::clamp<Index>(column + highest + 1, 0, rows)};
  }
};

/// Whether CUDA's own copy of rectangles can do it. A band's columns may overlap when taken as a rectangle.
inline bool is_plain_copy(const RawBlock& from, const RawBlock& to, Diagonals only, Orientation seen) {
  return only.cover(to) && !seen.transposed && !seen.conjugated && std::min(from.ld, to.ld) >= to.rows;
}

/// A place in a tile.
struct Spot {
  std::uint16_t row = 0;
  std::uint16_t column = 0;
};

inline Spot spot_at(Index row, Index column) {
  return {static_cast<std::uint16_t>(row), static_cast<std::uint16_t>(column)};
}

/// Fills or reads, in host memory, the columns of a block from `first_column` on.
using ColumnVisitor = std::function<void(Index first_column, const RawBlock& columns)>;

}  // namespace tegula::detail
