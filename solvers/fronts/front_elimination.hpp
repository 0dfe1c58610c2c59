#pragma once

#include "solvers/dense/elimination.hpp"
#include "solvers/fronts/overlaps.hpp"

namespace tegula::detail {

/// Goes up the tree of parts. Each side is assembled alike, and the elimination is over the first one's
/// tiles. `submit_group(part, done, after)` factors a group in a task that writes `done` and reads `after`.
template <class T>
void eliminate_fronts(std::span<const Fronts<T>> sides, Elimination<T>& elimination,
                      EliminationSteps auto& steps, const auto& submit_group,
                      const std::function<void(Flow&, const FrontPart&)>& after_part) {
  const FrontPlan& plan = sides[0].plan();
  const std::vector<FrontPart>& parts = plan.parts();
  Flow& flow = elimination.flow();
  flow.prefer_gpus(plan.limits().on_gpus);
  const auto first_pivots = [&](const FrontPart& part) {
    return elimination.pivots()(TileIndex{part.first_tile});
  };
  const auto start_of = [&](std::optional<int> part) {
    return part ? std::vector{first_pivots(parts[*part])} : std::vector<TileRef<double>>();
  };
  for (const FrontPart& part : parts) {
    flow.go_to_step(part.first_tile);
    if (!part.is_large) submit_group(part, first_pivots(part), start_of(part.pacer));
    for (const Fronts<T>& side : sides) {
      if (part.is_large)
        submit_overlaps(flow, Way::up, side, part,
                        start_of(part.children.empty() ? part.pacer : part.children.back()));
      for (const int child : part.children) side.drop(flow, parts[child], false);
    }
    for (int k = 0; k < part.tiles.of_pivots(); ++k) elimination.step(TileIndex{part.first_tile + k}, steps);
    if (after_part) after_part(flow, part);
  }
}

}  // namespace tegula::detail
