#include "solvers/fronts/multifrontal.hpp"

#include "solvers/dense/cholesky_steps.hpp"
#include "solvers/fronts/front_elimination.hpp"

namespace tegula::detail {

template <class T>
Future<Determinant> factor_fronts(const Fronts<T>& a,
                                  const std::function<void(Flow&, const FrontPart&)>& after) {
  const CholeskySteps<T> steps{a.tiles()};
  Elimination<T> elimination("cholesky", a.tiles(), Passes::one);
  Flow& flow = elimination.flow();
  const auto submit_group = [&](const FrontPart& part, const TileRef<double>& pivots,
                                const std::vector<TileRef<double>>& earlier) {
    flow.submit(FactorGroup<T>{}, a.layout(part), a.indices(part), a.updates_of_children(part),
                a.panels(part), a.updates(part), pivots, earlier);
    flow.send_to_host(pivots);
  };
  eliminate_fronts<T>({&a, 1}, elimination, steps, submit_group, after);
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
