#pragma once

#include <fmt/format.h>

#include <string_view>

#include "core/base/internals.hpp"
#include "tegula/error.hpp"
#include "tegula/tile_matrix.hpp"
#include "tiles/matrix/form.hpp"

namespace tegula::detail {

template <class T>
constexpr Orientation orientation_of(Op op) {
  return op == Op::adjoint ? as_adjoint<T> : Orientation{.transposed = op == Op::transpose};
}

template <class T>
TileMatrix<T> as_matrix(const Tiles<T>& tiles) {
  return Internals::make<TileMatrix<T>>(tiles);
}

/// A matrix that a call reads.
template <class T>
Tiles<T> input(const TileMatrix<T>& matrix, Op op = Op::none) {
  return Internals::tiles(matrix).seen(orientation_of<T>(op));
}

/// A matrix that a call overwrites while it reads `inputs`.
template <class T>
Tiles<T> output(TileMatrix<T>& matrix, const auto&... inputs) {
  const Tiles<T>& tiles = Internals::tiles(matrix);
  if (tiles.storage().read_only()) throw InvalidInput("a read-only matrix cannot take a result");
  if (!tiles.is_full()) throw InvalidInput("only a general matrix that is dense can take this result");
  if ((tiles.is_same(inputs) || ...)) throw InvalidInput("the result cannot overwrite an input");
  return tiles;
}

inline void require_square(Index rows, Index columns) {
  if (rows != columns) throw InvalidInput(fmt::format("a {} x {} matrix is not square", rows, columns));
}

/// The rows or the columns of a matrix, where they meet those of another in a call.
struct Dimension {
  const Partition& cuts;
  /// A dense general matrix can be copied into other tiles. The others follow their structure.
  bool can_be_recut;
  std::string_view name;
};

template <class T>
Dimension rows_of(const Tiles<T>& a, std::string_view name) {
  return {a.rows(), a.is_full(), name};
}

template <class T>
Dimension columns_of(const Tiles<T>& a, std::string_view name) {
  return {a.columns(), a.is_full(), name};
}

/// The cuts that both are to have: the first one's, unless the second must keep its own.
inline const Partition& shared_cuts(const Dimension& one, const Dimension& other) {
  if (one.cuts.entries() != other.cuts.entries()) {
    throw InvalidInput(fmt::format("the {} number {}, but the {} number {}", one.name, one.cuts.entries(),
                                   other.name, other.cuts.entries()));
  }
  if (other.can_be_recut) return one.cuts;
  if (one.can_be_recut || one.cuts == other.cuts) return other.cuts;
  throw InvalidInput(fmt::format(
      "the {} and the {} differ in tile size or ordering, and neither matrix is general and dense", one.name,
      other.name));
}

template <class T>
const Partition& cuts_for_solve(const Tiles<T>& a, const Tiles<T>& b) {
  return shared_cuts(columns_of(a, "rows of the matrix"), rows_of(b, "rows of the right-hand side"));
}

}  // namespace tegula::detail
