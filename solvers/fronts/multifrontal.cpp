#include "solvers/fronts/multifrontal.hpp"

#include "solvers/dense/cholesky_steps.hpp"

namespace tegula::detail {

template <class T>
Future<Determinant> factor_fronts(const Fronts<T>& a,
                                  const std::function<void(Flow&, const FrontPart&)>& after) {
  const std::vector<FrontPart>& parts = a.plan().parts();
  const CholeskySteps<T> steps{a.tiles()};
  Elimination<T> elimination("cholesky", a.tiles(), Passes::one);
  Flow& flow = elimination.flow();
  flow.prefer_gpus(a.plan().limits().on_gpus);
  const auto first_pivots = [&](const FrontPart& part) {
    return elimination.pivots()(TileIndex{part.first_tile});
  };
  const auto start_of = [&](std::optional<int> part) {
    return part ? std::vector{first_pivots(parts[*part])} : std::vector<TileRef<double>>();
  };
  for (const FrontPart& part : parts) {
    flow.go_to_step(part.first_tile);
    if (part.is_large) {
      submit_overlaps(flow, Way::up, a, part,
                      start_of(part.children.empty() ? part.pacer : part.children.back()));
    } else {
      std::vector<TileRef<T>> updates;
      for (const int child : part.children) updates.push_back(a.updates(parts[child]));
      flow.submit(FactorGroup<T>{}, a.layout(part), a.indices(part), updates, a.panels(part), a.updates(part),
                  first_pivots(part), start_of(part.pacer));
      flow.send_to_host(first_pivots(part));
    }
    for (const int child : part.children) a.drop(flow, parts[child], false);
    for (int k = 0; k < part.tiles.of_pivots(); ++k) elimination.step(TileIndex{part.first_tile + k}, steps);
    if (after) after(flow, part);
  }
  return judge_pivots(
      flow, elimination.pivots(),
      [plan = a.shared_plan()](Index k, Index i) { return plan->pivot_at(TileIndex{k}, i); },
      Demand::positive);
}

#define TEGULA_INSTANTIATE(T)                                  \
  template Future<Determinant> factor_fronts(const Fronts<T>&, \
                                             const std::function<void(Flow&, const FrontPart&)>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
