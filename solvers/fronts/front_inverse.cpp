// The selected inverse goes down the tree. A front finds the inverse's entries in its other rows where its
// update was, and gives its children theirs.

#include "codelets/operations/entrywise.hpp"
#include "solvers/dense/inverse_steps.hpp"
#include "solvers/fronts/multifrontal.hpp"

namespace tegula::detail {

template <class T>
void invert_fronts(const Fronts<T>& l) {
  const std::vector<FrontPart>& parts = l.plan().parts();
  const Tiles<T>& x = l.tiles();
  const Tiles<T> g = l.passing_panels();
  Flow flow(*l.context(), "inverse");
  flow.prefer_gpus(l.plan().limits().on_gpus);
  for (std::size_t left = parts.size(); left > 0; --left) {
    const FrontPart& part = parts[left - 1];
    for (int j = part.tiles.of_pivots() - 1; j >= 0; --j) {
      flow.next_step();
      const TileIndex k{part.first_tile + j};
      flow.submit(trtri<T>, x(k, k), g(k, k));
      invert_column(flow, x, g, k, !l.context()->common().capped);
    }
    flow.next_step();
    if (part.is_large) {
      submit_overlaps(flow, Way::down, l, part);
    } else {
      flow.submit(InvertGroup<T>{}, l.layout(part), l.indices(part), l.panels(part), l.updates(part),
                  l.updates_of_children(part));
    }
    l.for_each_tile(part, true, [&](const Tile& tile) { flow.release(tile); });
    l.drop(flow, part, false);
  }
}

template <class T>
Fronts<T> copy_of(const Fronts<T>& l) {
  Fronts<T> copy(l.context(), l.shared_plan(), {}, true);
  Flow flow(*l.context(), "copy");
  flow.prefer_gpus(l.plan().limits().on_gpus);
  for (const FrontPart& part : l.plan().parts()) {
    l.for_each_tile(part, true, [&](const TileRef<T>& tile) {
      flow.submit(unfold<T>, tile, Unfolding{}, copy.tiles()(tile.position.row, tile.position.column));
    });
  }
  return copy;
}

#define TEGULA_INSTANTIATE(T)                    \
  template void invert_fronts(const Fronts<T>&); \
  template Fronts<T> copy_of(const Fronts<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
