#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "tiles/matrix/storage.hpp"

namespace tegula::detail {

/// A matrix as a solver sees it: typed tiles, which may be seen transposed, and the structure that they have
/// so seen.
template <class T>
class Tiles {
 public:
  Tiles(std::shared_ptr<Storage> storage, Structure structure)
      : storage_(std::move(storage)), structure_(structure) {}

  /// A tile takes no memory until a task uses it.
  static Tiles from(const std::shared_ptr<Context>& context, Geometry geometry, Structure structure,
                    Source source) {
    return {std::make_shared<Storage>(context, std::move(geometry), sizeof(T), std::move(source),
                                      stored_triangle(structure)),
            structure};
  }
  static Tiles zeros(const std::shared_ptr<Context>& context, Geometry geometry,
                     Structure structure = Structure::general) {
    return from(context, std::move(geometry), structure, {});
  }

  /// The tiles that the structure uses, and their owners.
  [[nodiscard]] Geometry geometry_as_seen() const {
    std::vector<std::vector<TileIndex>> used;
    for (const TileIndex j : tile_columns()) used.emplace_back(column(j).begin(), column(j).end());
    Distribution owner = stored().owner;
    if (orientation_.transposed)
      owner = [owner](TilePosition tile) { return owner({tile.column, tile.row}); };
    return {rows(), columns(), {rows().count(), std::move(used)}, std::move(owner), stored().in_runs};
  }
  /// Another matrix with those, which is stored as this one is seen.
  template <class Other>
  [[nodiscard]] Tiles<Other> stored_as_seen(Source source = {}) const {
    return Tiles<Other>::from(context(), geometry_as_seen(), structure_, std::move(source));
  }
  /// The same, but stored and seen as this one is.
  template <class Other = T>
  [[nodiscard]] Tiles<Other> alike(Source source = {}) const {
    return seen(orientation_).template stored_as_seen<Other>(std::move(source)).seen(orientation_);
  }

  [[nodiscard]] Storage& storage() const { return *storage_; }
  [[nodiscard]] const std::shared_ptr<Context>& context() const { return storage_->context(); }
  /// Whether both have the same tiles, however seen.
  [[nodiscard]] bool is_same(const Tiles& other) const { return storage_ == other.storage_; }
  [[nodiscard]] Structure structure() const { return structure_; }
  [[nodiscard]] Orientation orientation() const { return orientation_; }
  [[nodiscard]] const Partition& rows() const {
    return orientation_.transposed ? stored().columns : stored().rows;
  }
  [[nodiscard]] const Partition& columns() const {
    return orientation_.transposed ? stored().rows : stored().columns;
  }
  /// The shorter of the two.
  [[nodiscard]] const Partition& diagonal() const {
    return rows().entries() < columns().entries() ? rows() : columns();
  }
  [[nodiscard]] std::span<const TileIndex> tile_rows() const { return rows().tiles(); }
  [[nodiscard]] std::span<const TileIndex> tile_columns() const { return columns().tiles(); }

  TileRef<T> operator()(TileIndex i, TileIndex j) const {
    const auto [row, column] = orientation_(i, j);
    return {{storage_.get(), {row, column}}, orientation_};
  }

  /// The rows of the tiles that column k stores, of those below the diagonal, below row j, and above the
  /// diagonal.
  [[nodiscard]] std::span<const TileIndex> column(TileIndex k) const {
    const auto all = orientation_.transposed ? stored().pattern.row(k) : stored().pattern.column(k);
    if (stored_triangle(structure_) == Triangle::lower) return {std::ranges::lower_bound(all, k), all.end()};
    if (stored_triangle(structure_) == Triangle::upper)
      return {all.begin(), std::ranges::upper_bound(all, k)};
    return all;
  }
  [[nodiscard]] std::span<const TileIndex> below(TileIndex k) const { return below(k, k); }
  [[nodiscard]] std::span<const TileIndex> below(TileIndex k, TileIndex j) const {
    const auto all = column(k);
    return {std::ranges::upper_bound(all, j), all.end()};
  }
  /// The columns of the tiles that row k stores to the right of the diagonal.
  [[nodiscard]] std::span<const TileIndex> right_of(TileIndex k) const { return transpose().below(k); }
  [[nodiscard]] std::span<const TileIndex> above(TileIndex k) const {
    const auto all = column(k);
    return {all.begin(), std::ranges::lower_bound(all, k)};
  }

  /// Whether it is general, and has all its tiles.
  [[nodiscard]] bool is_full() const {
    return structure_ == Structure::general && stored().pattern.count() == rows().count() * columns().count();
  }

  /// How many tiles column k has above row i.
  [[nodiscard]] Index depth(TileIndex i, TileIndex k) const {
    const auto all = column(k);
    return std::ranges::lower_bound(all, i) - all.begin();
  }
  /// The first column with a tile in row i, which must have one.
  [[nodiscard]] TileIndex first_in_row(TileIndex i) const { return transpose().column(i).front(); }

  /// The entries in the tiles of column k.
  [[nodiscard]] double entries_in(TileIndex k) const {
    double height = 0;
    for (const TileIndex i : column(k)) height += rows().size(i);
    return height * columns().size(k);
  }

  [[nodiscard]] double largest_column() const {
    double entries = 0;
    for (const TileIndex k : tile_columns()) entries = std::max(entries, entries_in(k));
    return entries;
  }

  [[nodiscard]] Tiles seen(Orientation change) const {
    Tiles other = *this;
    other.orientation_ = orientation_.then(change);
    if (const auto triangle = stored_triangle(structure_)) {
      other.structure_ =
          is_hermitian(structure_) ? hermitian(change(*triangle)) : triangular(change(*triangle));
    }
    return other;
  }
  [[nodiscard]] Tiles adjoint() const { return seen(as_adjoint<T>); }
  [[nodiscard]] Tiles transpose() const { return seen(as_transpose); }

  /// A triangle, or its adjoint if it is the upper one.
  [[nodiscard]] Tiles lower() const {
    return stored_triangle(structure_) == Triangle::upper ? adjoint() : *this;
  }

  /// The same tiles, taken to have another structure.
  [[nodiscard]] Tiles as(Structure structure) const {
    Tiles other = *this;
    other.structure_ = structure;
    return other;
  }

 private:
  [[nodiscard]] const Geometry& stored() const { return storage_->geometry(); }

  std::shared_ptr<Storage> storage_;
  Structure structure_;
  Orientation orientation_;
};

/// Whether a triangular matrix is in the user's order, and has all its tiles.
template <class T>
bool is_whole_triangle(const Tiles<T>& a) {
  const Index tiles = a.rows().count();
  return !a.rows().reordered() && 2 * a.storage().geometry().pattern.count() >= tiles * (tiles + 1);
}

}  // namespace tegula::detail
