#pragma once

#include <optional>
#include <vector>

#include "codelets/operations/entrywise.hpp"
#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// A matrix of any structure, as whole tiles that BLAS can read.
template <class T>
class Unfolded {
 public:
  /// A whole tile. If it is not stored as such, this owns a copy, which goes when its tasks have run.
  struct Whole {
    TileRef<T> tile;
    Tile stored;
    std::optional<Tiles<T>> copy;
  };

  explicit Unfolded(Tiles<T> a) : a_(std::move(a)) {}

  /// The rows of the tiles in column k that are not zero by structure.
  [[nodiscard]] std::vector<TileIndex> column(TileIndex k) const {
    std::vector<TileIndex> rows(a_.column(k).begin(), a_.column(k).end());
    if (is_hermitian(a_.structure())) {
      const Tiles<T> adjoint = a_.adjoint();
      rows.insert(rows.begin(), adjoint.above(k).begin(), adjoint.above(k).end());
      rows.insert(rows.end(), adjoint.below(k).begin(), adjoint.below(k).end());
    }
    return rows;
  }

  [[nodiscard]] Whole get(Flow& flow, TileIndex i, TileIndex j) const {
    const std::optional<Triangle> triangle = stored_triangle(a_.structure());
    const bool is_transposed = triangle && (*triangle == Triangle::lower ? i < j : i > j);
    const TileRef<T> tile = is_transposed ? a_(j, i).adjoint() : a_(i, j);
    const bool half_stored = triangle && i == j;
    if (!half_stored && !tile.orientation.conjugates_only()) return {tile, tile, std::nullopt};

    const Index rows = a_.rows().size(i);
    const Index columns = a_.columns().size(j);
    auto copy =
        Tiles<T>::zeros(a_.context(), {Partition::uniform(rows, rows), Partition::uniform(columns, columns),
                                       Pattern::dense(1, 1), all_on(tile.owner())});
    const Unfolding unfolding{!half_stored, triangle.value_or(Triangle::lower), is_hermitian(a_.structure())};
    flow.submit(unfold<T>, tile, unfolding, copy({}, {}));
    return {copy({}, {}), tile, copy};
  }

 private:
  Tiles<T> a_;
};

}  // namespace tegula::detail
