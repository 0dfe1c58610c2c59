#pragma once

#include <memory>

#include "tegula/tiles/recut.hpp"

namespace tegula::detail {

/// How a sparse matrix's rows, and the vectors on both its sides, are cut: into few long blocks, of which
/// each rank has a run.
struct RowBlocks {
  /// A product takes this many vectors at once.
  static constexpr int tile_columns = 4;

  Index block = 1;
  int ranks = 1;

  /// For a matrix with this many entries, whose longer side has this length. `tile` overrides the choice.
  static RowBlocks chosen(const Context& context, Index length, Index entries, Index tile);

  [[nodiscard]] Index count(Index length) const { return (length + block - 1) / block; }
  [[nodiscard]] int owner(Index k, Index length) const {
    return static_cast<int>(k * ranks / std::max<Index>(count(length), 1));
  }

  [[nodiscard]] Geometry vectors(Index length, Index columns) const;

  template <class T>
  [[nodiscard]] bool suits(const Tiles<T>& x) const {
    return x.rows() == Partition::uniform(x.rows().entries(), block) &&
           x.columns() == Partition::uniform(x.columns().entries(), tile_columns);
  }

  /// x itself if it is cut so, and otherwise a copy.
  template <class T>
  [[nodiscard]] Tiles<T> cut(const Tiles<T>& x) const {
    if (suits(x)) return x;
    Tiles<T> other = Tiles<T>::zeros(x.context(), vectors(x.rows().entries(), x.columns().entries()));
    copy_across_cuts(x.storage(), other.storage());
    return other;
  }

  /// Runs `work`, which submits tasks that overwrite its argument, on x as if it were cut so.
  template <class T>
  void update(const Tiles<T>& x, const auto& work) const {
    const Tiles<T> other = cut(x);
    work(other);
    if (!other.is_same(x)) copy_across_cuts(other.storage(), x.storage());
  }
};

}  // namespace tegula::detail
