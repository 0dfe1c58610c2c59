#pragma once

#include <algorithm>
#include <utility>

#include "core/base/scalar.hpp"

namespace tegula::detail {

enum class Triangle { lower, upper };

constexpr Triangle opposite(Triangle triangle) {
  return triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
}

/// How stored entries are seen: as they are, or through a transposition, a conjugation or both.
struct Orientation {
  bool transposed = false;
  bool conjugated = false;

  [[nodiscard]] constexpr Orientation then(Orientation other) const {
    return {transposed != other.transposed, conjugated != other.conjugated};
  }
  [[nodiscard]] constexpr bool as_stored() const { return !transposed && !conjugated; }
  /// BLAS has no code for this one.
  [[nodiscard]] constexpr bool conjugates_only() const { return conjugated && !transposed; }

  template <class T>
  T operator()(T value) const {
    return conjugated ? conjugate(value) : value;
  }
  /// The stored triangle that is seen as `triangle`, and the other way round.
  constexpr Triangle operator()(Triangle triangle) const {
    return transposed ? opposite(triangle) : triangle;
  }
  /// The stored (row, column) that is seen as this one, and the other way round.
  template <class Position>
  constexpr std::pair<Position, Position> operator()(Position row, Position column) const {
    return transposed ? std::pair{column, row} : std::pair{row, column};
  }
};

inline constexpr Orientation as_transpose{.transposed = true};
template <class T>
inline constexpr Orientation as_adjoint{.transposed = true, .conjugated = is_complex<T>};

/// A column-major array inside one task. BLAS takes 32-bit sizes, and tiles are within them.
template <class T>
struct Block {
  T* data = nullptr;
  int stored_rows = 0;
  int stored_columns = 0;
  int ld = 0;
  Orientation orientation;

  [[nodiscard]] int rows() const { return orientation(stored_rows, stored_columns).first; }
  [[nodiscard]] int columns() const { return orientation(stored_rows, stored_columns).second; }
  [[nodiscard]] double size() const { return static_cast<double>(stored_rows) * stored_columns; }

  [[nodiscard]] Block seen(Orientation change) const {
    return {data, stored_rows, stored_columns, ld, orientation.then(change)};
  }
  [[nodiscard]] Block part(int i, int j, int part_rows, int part_columns) const {
    const auto [stored_part_rows, stored_part_columns] = orientation(part_rows, part_columns);
    return {&(*this)(i, j), stored_part_rows, stored_part_columns, ld, orientation};
  }
  [[nodiscard]] Block<const T> read_only() const {
    return {data, stored_rows, stored_columns, ld, orientation};
  }
  /// Where entry (i, j) is kept. Its value still has to go through the orientation.
  T& operator()(Index i, Index j) const {
    const auto [row, column] = orientation(i, j);
    return data[row + column * ld];
  }
};

/// Columns of n entries that follow each other.
template <class T>
Block<T> block_of(T* data, Index n, Index size) {
  return {data, static_cast<int>(n), static_cast<int>(size / std::max<Index>(n, 1)), static_cast<int>(n), {}};
}

enum class Access { read, write, read_write };

/// The parameters of a codelet name their access modes through these types.
template <class T, Access access>
struct Parameter : Block<std::conditional_t<access == Access::read, const T, T>> {
  [[nodiscard]] Parameter seen(Orientation change) const { return {Parameter::Block::seen(change)}; }
};

template <class T>
using In = Parameter<T, Access::read>;
template <class T>
using Out = Parameter<T, Access::write>;
template <class T>
using InOut = Parameter<T, Access::read_write>;

}  // namespace tegula::detail
