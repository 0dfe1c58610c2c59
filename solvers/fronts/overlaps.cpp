#include "solvers/fronts/overlaps.hpp"

#include "core/runtime/context.hpp"

namespace tegula::detail {

/// Sorts overlaps by the tile that they change, which gets one task for as many as it has room for.
template <class T>
class OverlapTasks {
 public:
  OverlapTasks(Way way, const Fronts<T>& fronts, const FrontPart& front)
      : way_(way), fronts_(fronts), front_(front) {}

  /// One that has nothing in it yet.
  void start(const TileRef<T>& target) { tasks_of(target).is_new = true; }

  void add(const TileRef<T>& child, const TileRef<T>& parent, Overlap overlap) {
    const TileRef<T>& source = way_ == Way::up ? child : parent;
    Target& target = tasks_of(way_ == Way::up ? parent : child);
    target.is_new = target.is_new || way_ == Way::down;
    if (target.shares.back().bytes > fronts_.context()->common().task_bytes / 8 &&
        !target.shares.back().numbers.contains(source.tag()))
      target.shares.emplace_back();
    Share& share = target.shares.back();
    const auto [found, is_first] =
        share.numbers.try_emplace(source.tag(), static_cast<int>(share.sources.size()));
    if (is_first) {
      share.sources.push_back(source);
      share.bytes += static_cast<double>(source.bytes());
    }
    overlap.source = found->second;
    share.overlaps.push_back(overlap);
  }

  void submit(Flow& flow, const std::vector<TileRef<double>>& after) const {
    // Each is a launch on a GPU.
    constexpr std::size_t most_for_gpus = 256;
    const bool on_gpus = fronts_.plan().limits().on_gpus;
    for (const auto& [tag, target] : targets_) {
      for (bool is_new = target.is_new; const Share& share : target.shares) {
        flow.prefer_gpus(on_gpus && share.overlaps.size() <= most_for_gpus);
        const auto submit = [&, &tile = target.tile](auto codelet) {
          flow.submit(codelet, way_, share.overlaps, tile, fronts_.indices(front_), share.sources,
                      share.sources.empty() ? after : std::vector<TileRef<double>>());
        };
        std::exchange(is_new, false) ? submit(MoveOverlaps<T, Access::write>{})
                                     : submit(MoveOverlaps<T, Access::read_write>{});
      }
    }
    flow.prefer_gpus(on_gpus);
  }

 private:
  struct Share {
    std::vector<Overlap> overlaps;
    std::vector<TileRef<T>> sources;
    /// Of the sources, by their tags.
    std::map<Index, int> numbers;
    double bytes = 0;
  };
  struct Target {
    TileRef<T> tile;
    bool is_new = false;
    std::vector<Share> shares = std::vector<Share>(1);
  };

  Target& tasks_of(const TileRef<T>& tile) {
    return targets_.try_emplace(tile.tag(), Target{tile}).first->second;
  }

  Way way_;
  const Fronts<T>& fronts_;
  const FrontPart& front_;
  std::map<Index, Target> targets_;
};

template <class T>
void submit_overlaps(Flow& flow, Way way, const Fronts<T>& a, const FrontPart& front,
                     const std::vector<TileRef<double>>& after) {
  const FrontPlan& plan = a.plan();
  OverlapTasks<T> tasks(way, a, front);
  if (way == Way::up) a.for_each_tile(front, false, [&](const TileRef<T>& tile) { tasks.start(tile); });
  const std::vector<Segment>& segments = front.tile_segments;
  for (auto across = segments.begin(); across != segments.end(); ++across) {
    const FrontPart& child = plan.parts()[across->part];
    for (auto down = across; down != segments.end() && down->front == across->front; ++down) {
      const int size = child.is_large ? child.tiles.other_size : plan.tree().others(across->front);
      const int i = child.tiles.of_pivots() + down->first / size;
      const int j = child.tiles.of_pivots() + across->first / size;
      const int ld = child.is_large ? child.tiles.size(i) : size;
      tasks.add(
          child.is_large ? a.tile(child, i, j) : a.updates(child),
          a.tile(front, down->parent_tile, across->parent_tile),
          {.start = plan.site(down->front).update + down->first % size + Index{across->first % size} * ld,
           .ld = ld,
           .rows = down->count,
           .columns = across->count,
           .is_triangle = down == across,
           .row_indices = down->indices,
           .top = front.tiles.start(down->parent_tile),
           .column_indices = across->indices,
           .left = front.tiles.start(across->parent_tile)});
    }
  }
  tasks.submit(flow, after);
}

template <class T>
void submit_overlaps(Flow& flow, Way way, const Fronts<T>& l, const FrontPart& front,
                     const SolveVectors<T>& vectors) {
  const FrontPlan& plan = l.plan();
  OverlapTasks<T> tasks(way, l, front);
  for (int k = front.blocks.of_pivots(); way == Way::up && k < front.blocks.count(); ++k)
    tasks.start(vectors.block(front, k));
  for (const Segment& rows : front.block_segments) {
    const FrontPart& child = plan.parts()[rows.part];
    const int size = child.is_large ? child.blocks.other_size : plan.tree().others(rows.front);
    const TileRef<T> tile =
        vectors.block(child, child.is_large ? child.blocks.of_pivots() + rows.first / size : 1);
    const auto [ld, columns] = tile.set->extent(tile.position);
    tasks.add(tile, vectors.block(front, rows.parent_tile),
              {.start = plan.site(rows.front).vector + rows.first % size,
               .ld = ld,
               .rows = rows.count,
               .columns = columns,
               .row_indices = rows.indices,
               .top = front.blocks.start(rows.parent_tile)});
  }
  tasks.submit(flow, {});
}

#define TEGULA_INSTANTIATE(T)                                                   \
  template void submit_overlaps(Flow&, Way, const Fronts<T>&, const FrontPart&, \
                                const std::vector<TileRef<double>>&);           \
  template void submit_overlaps(Flow&, Way, const Fronts<T>&, const FrontPart&, const SolveVectors<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
