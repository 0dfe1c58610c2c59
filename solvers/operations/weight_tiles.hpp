#pragma once

#include "codelets/blas/blas.hpp"
#include "tegula/equilibration.hpp"
#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// A column whose tiles belong to the owners of a's diagonal. It has these entries, in a's order, or zeros.
template <class Entry, class T>
Tiles<Entry> column_beside_diagonal(const Tiles<T>& a, std::vector<Entry> entries = {}) {
  Source source;
  if (!entries.empty()) {
    source.function = by_blocks([kept = std::make_shared<const std::vector<Entry>>(std::move(entries))](
                                    Index row, Index /*column*/, const RawBlock& block) {
      std::copy_n(kept->begin() + row, block.rows, block.as<Entry>().data);
    });
  }
  const auto owner = [of_a = a.storage().geometry().owner](TilePosition tile) {
    return of_a({tile.row, tile.row});
  };
  return Tiles<Entry>::from(a.context(),
                            {a.rows(), Partition::uniform(1, 1), Pattern::dense(a.rows().count(), 1), owner},
                            Structure::general, std::move(source));
}

/// The weights that turn A into R A C, and their reciprocals, each as a column of tiles.
template <class T>
struct WeightTiles {
  /// Throws InvalidInput unless the weights suit a.
  WeightTiles(const Tiles<T>& a, const Equilibration& weights);
  /// To a unit diagonal, for a Hermitian matrix. It does not wait.
  explicit WeightTiles(const Tiles<T>& lower) requires DoubleScalar<T>;

  [[nodiscard]] bool is_symmetric() const { return rows.is_same(columns); }
  /// That of the matrix so seen.
  [[nodiscard]] WeightTiles seen(Orientation change) const {
    WeightTiles other = *this;
    if (!change.transposed) return other;
    std::swap(other.rows, other.columns);
    std::swap(other.inverse_rows, other.inverse_columns);
    return other;
  }

  Tiles<T> rows;
  Tiles<T> columns;
  Tiles<T> inverse_rows;
  Tiles<T> inverse_columns;
};

/// Submits b = diag(weights) b.
template <class T>
void weigh_rows(const Tiles<T>& weights, const Tiles<T>& b);

/// The norms of a's rows, or of R a C's, in the user's numbering.
template <class T>
Future<std::vector<double>> row_norms_of(const Tiles<T>& a, Join join, const WeightTiles<T>* scaling);

}  // namespace tegula::detail
