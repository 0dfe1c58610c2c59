#pragma once

#include "tiles/fronts/front_plan.hpp"
#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// The tiles of a FrontPlan: at first a matrix, then its factor, and then perhaps its selected inverse.
template <class T>
class Fronts {
 public:
  /// The source's function fills the panels' tiles, each when a task first reads it. Throws OutOfResources if
  /// the most that the factorization holds at once would not fit.
  Fronts(const std::shared_ptr<Context>& context, std::shared_ptr<const FrontPlan> plan, Source source,
         bool keeps_factor);

  [[nodiscard]] const std::shared_ptr<Context>& context() const { return tiles_.context(); }
  [[nodiscard]] const FrontPlan& plan() const { return *plan_; }
  [[nodiscard]] const std::shared_ptr<const FrontPlan>& shared_plan() const { return plan_; }
  [[nodiscard]] const Tiles<T>& tiles() const { return tiles_; }

  /// Of a large front.
  [[nodiscard]] TileRef<T> tile(const FrontPart& part, int i, int j) const {
    return tiles_(TileIndex{part.first_tile + i}, TileIndex{part.first_tile + j});
  }
  /// Of a group.
  [[nodiscard]] TileRef<T> panels(const FrontPart& part) const { return tile(part, 0, 0); }
  [[nodiscard]] TileRef<T> updates(const FrontPart& part) const { return tile(part, 1, 1); }
  [[nodiscard]] std::vector<TileRef<T>> updates_of_children(const FrontPart& part) const {
    std::vector<TileRef<T>> tiles;
    for (const int child : part.children) tiles.push_back(updates(plan_->parts()[child]));
    return tiles;
  }
  [[nodiscard]] std::shared_ptr<const GroupLayout> layout(const FrontPart& part) const {
    return {plan_, &part.group};
  }
  [[nodiscard]] TileRef<int> indices(const FrontPart& part) const {
    const TileIndex k{&part - plan_->parts().data()};
    return indices_(k, k);
  }
  /// The user's row for each of the plan's pivot rows.
  [[nodiscard]] TileRef<int> order() const {
    return indices_(indices_.tile_rows().back(), indices_.tile_columns().back());
  }

  /// Tiles like the panels of the large fronts, of which only about a column's worth exist at a time.
  [[nodiscard]] Tiles<T> passing_panels() const;

  /// Calls `visit(tile)` for a part's tiles with columns of the factor, or for those with its update.
  void for_each_tile(const FrontPart& part, bool of_panels, const auto& visit) const {
    const int pivots = part.is_large ? part.tiles.of_pivots() : 1;
    for (int j = of_panels ? 0 : pivots; j < (of_panels       ? pivots
                                              : part.is_large ? part.tiles.count()
                                                              : 2);
         ++j) {
      const TileIndex column{part.first_tile + j};
      for (const TileIndex i : tiles_.column(column)) visit(tiles_(i, column));
    }
  }
  void drop(Flow& flow, const FrontPart& part, bool of_panels) const {
    for_each_tile(part, of_panels, [&](const Tile& tile) { tiles_.storage().drop(flow, tile.position); });
  }

 private:
  std::shared_ptr<const FrontPlan> plan_;
  Tiles<T> tiles_;
  Tiles<int> indices_;
};

/// For tiles that go with those of a plan.
Source beside_fronts(const FrontPlan& plan, Source source, Distribution homes);

}  // namespace tegula::detail
