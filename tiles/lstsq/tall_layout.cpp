#include "tiles/lstsq/tall_layout.hpp"

namespace tegula::detail {
namespace {

// An absurd size is refused before its tiles are listed.
TallCuts checked_cuts(const Context& context, Index rows, Index columns, bool is_on_device, Index tile) {
  check_layout(context, rows, columns, {.tile = tile});
  const auto real = [](Index value) { return static_cast<double>(value); };
  const TallCuts cuts = tall_cuts(context.common(), rows, columns, is_on_device, tile);
  const double tiles = real(cuts.blocks) * real(columns) / real(cuts.width) / context.communicator().size();
  context.budget().require_room(tiles * bytes_per_tile);
  return cuts;
}

Partition cut_alike(Index entries, Index parts) {
  std::vector<Index> starts;
  for (Index k = 0; k <= parts; ++k) starts.push_back(entries / parts * k + std::min(k, entries % parts));
  return Partition(std::move(starts));
}

}  // namespace

TallLayout::TallLayout(std::shared_ptr<Context> context, Index rows, Index columns, bool is_on_device,
                       Index tile)
    : context_(std::move(context)),
      cuts_(checked_cuts(*context_, rows, columns, is_on_device, tile)),
      rows_(cut_alike(rows, cuts_.blocks)),
      columns_(Partition::uniform(columns, cuts_.width)) {}

Partition TallLayout::sides(Index count, Index columns_each) {
  constexpr Index in_tile = 32;
  return Partition::uniform(count * columns_each, in_tile * columns_each);
}

Index TallLayout::lanes(Index chains_in_lane) const {
  if (is_by_columns()) return 1;
  return std::min(cuts_.blocks, context_->communicator().size() * divided_up(cuts_.chains, chains_in_lane));
}

Distribution TallLayout::owner() const {
  const int ranks = context_->communicator().size();
  return block_cyclic(is_by_columns() ? Grid{1, ranks} : Grid{ranks, 1});
}

Geometry TallLayout::stored_geometry(const Partition& columns, Orientation seen) const {
  const auto [down, across] = seen(&rows_, &columns);
  return {*down, *across, Pattern::dense(down->count(), across->count()),
          [seen, owner = owner()](TilePosition tile) {
            const auto [i, j] = seen(tile.row, tile.column);
            return owner({i, j});
          }};
}

}  // namespace tegula::detail
