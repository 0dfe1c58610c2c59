#include "solvers/hierarchical/ulv_factor.hpp"

#include "codelets/hierarchical/ulv.hpp"
#include "core/runtime/context.hpp"

namespace tegula::detail {

template <class T>
UlvFactor<T>::UlvFactor(std::shared_ptr<const Clustered<T>> a, const Partners& partners,
                        std::vector<Tier<T>> tiers)
    : a_(std::move(a)) {
  // The root keeps nothing.
  tiers.push_back({.level = 0, .sites = {}, .parts = tiers.size() == 1 ? 1 : 2});
  Remainder remainder;
  for (std::size_t t = 1; t < tiers.size(); ++t) {
    remainder = eliminate(partners.near[tiers[t].level], tiers[t - 1], tiers[t], remainder);
    tiers[t].z = {};
  }
  const Index pads = Index{levels_[0].runs.cells} * levels_[0].m - a_->order();
  log_determinant_ -= static_cast<double>(pads) * std::log(a_->kernel().formula.variance);
}

template <class T>
auto UlvFactor<T>::eliminate(const std::shared_ptr<const CellLists>& near, const Tier<T>& active,
                             const Tier<T>& skeleton, const Remainder& below) -> Remainder {
  const std::shared_ptr<Context>& context = a_->context();
  const Runs runs = a_->runs(skeleton.level);
  const int m = skeleton.parts * active.size();
  const int k = skeleton.size();
  a_->require_workspace(skeleton.level, 2.0 * m * m * static_cast<double>(near->cells.size()) / runs.cells);
  const CellArrays<T> q(context, {runs, m, m});
  const CellArrays<T> h(context, {runs, m, m, near});
  const CellArrays<T> e(context, {runs, m - k, m});
  const CellArrays<double> logarithms(context, {runs, 1});
  Remainder left{{context, {runs, k, k}}, {context, {runs, k, k, near}}};
  {
    Flow flow(*context, "ulv");
    flow.go_to_step(std::ssize(levels_));
    for_each_run(runs, [&](const std::vector<int>& cells) {
      const std::vector<int> children = parts_of(cells, 2);
      flow.submit(Orthogonalize<T>{}, q.of(cells), left.triangles.of(cells), skeleton.z.of(cells),
                  below.triangles.of(children));
      const std::vector<int> around = parts_of(listed_for(cells, *near), skeleton.parts);
      skeleton.parts == 1
          ? flow.submit(EvaluatePairs<T>{}, a_->kernel(), h.of(cells), active.sites.of(around))
          : flow.submit(MergeChildren<T>{}, a_->kernel(), h.of(cells), below.schur.of(children),
                        below.triangles.of(around), active.sites.of(around));
    });
    for_each_run(runs, [&](const std::vector<int>& cells) {
      if (k > 0) flow.submit(TurnPairs<T>{}, h.of(cells), q.of(listed_for(cells, *near)));
      flow.submit(EliminateRedundant<T>{}, e.of(cells), logarithms.of(cells), h.of(cells));
    });
    for_each_run(runs, [&](const std::vector<int>& cells) {
      if (k > 0)
        flow.submit(SchurComplements<T>{}, left.schur.of(cells), h.of(cells), e.of(listed_for(cells, *near)));
    });
  }
  for (const double logarithm : logarithms.gather(context->communicator())) log_determinant_ += logarithm;
  levels_.push_back({runs, m, k, q, e, std::ssize(near->cells) > runs.cells ? h : CellArrays<T>()});
  return left;
}

template <class T>
Index UlvFactor<T>::bytes() const {
  Index total = 0;
  for (const Level& level : levels_) total += level.q.bytes() + level.e.bytes() + level.h.bytes();
  return total;
}

template <class T>
auto UlvFactor<T>::vectors_for(const Tiles<T>& like) const -> std::vector<Vectors> {
  const auto with_rows = [&](const Level& level, int rows) {
    return CellArrays<T>(a_->context(), {level.runs, rows, like.columns().largest_size()});
  };
  std::vector<Vectors> on;
  on.reserve(levels_.size() + 1);
  for (const Level& level : levels_)
    on.push_back({with_rows(level, level.k), with_rows(level, level.m - level.k), with_rows(level, level.m)});
  // Nothing is above the root.
  on.emplace_back();
  return on;
}

template <class T>
void UlvFactor<T>::substitute_up(Flow& flow, const std::vector<Vectors>& on) const {
  for (std::size_t l = 0; l < levels_.size(); ++l) {
    const Level& level = levels_[l];
    flow.next_step();
    for_each_run(level.runs, [&](const std::vector<int>& cells) {
      flow.submit(SubstituteUp<T>{}, on[l].b.of(cells), on[l].t.of(cells), level.q.of(cells),
                  level.e.of(cells), l == 0 ? on[0].x.of(cells) : on[l - 1].b.of(parts_of(cells, 2)));
    });
    if (!level.h.exists()) continue;
    for_each_run(level.runs, [&](const std::vector<int>& cells) {
      flow.submit(SubstituteAcross<T>{}, on[l].b.of(cells), level.h.of(cells),
                  on[l].t.of(listed_for(cells, *level.h.layout().pairs)));
    });
  }
}

template <class T>
void UlvFactor<T>::substitute_down(Flow& flow, const std::vector<Vectors>& on) const {
  for (Index l = std::ssize(levels_) - 1; l >= 0; --l) {
    const Level& level = levels_[l];
    flow.next_step();
    for_each_run(level.runs, [&](const std::vector<int>& cells) {
      const std::vector<int> around = level.h.exists() ? listed_for(cells, *level.h.layout().pairs) : cells;
      flow.submit(SubstituteDown<T>{}, on[l].x.of(cells), level.q.of(cells), level.e.of(cells),
                  level.h.of(cells), on[l].t.of(cells), on[l + 1].x.of(wholes_of(around, 2)));
    });
  }
}

template <class T>
Operator<T> UlvFactor<T>::bound_to(const Tiles<T>& like) const {
  return [this, on = vectors_for(like)](const Tiles<T>& b, const Tiles<T>& x) {
    Flow flow(*a_->context(), "ulv solve");
    for (const TileIndex j : b.tile_columns()) {
      a_->pad(flow, b, j, on[0].x);
      substitute_up(flow, on);
      substitute_down(flow, on);
      a_->unpad(flow, on[0].x, x, j);
    }
  };
}

// The factor's inverse is W blockdiag(d⁻¹) Wᵀ, where W is the substitution down.
template <class T>
Probes<T> UlvFactor<T>::probes(std::uint64_t seed) const {
  Probes<T> drawn{a_->vectors(Probes<T>::count), a_->vectors(Probes<T>::count)};
  const std::vector<Vectors> of_u = vectors_for(drawn.u);
  const std::vector<Vectors> of_dual = vectors_for(drawn.u);
  Flow flow(*a_->context(), "ulv probes");
  for (std::size_t l = 0; l < levels_.size(); ++l) {
    for_each_run(levels_[l].runs, [&](const std::vector<int>& cells) {
      flow.submit(DrawProbes<T>{}, seed * levels_.size() + l, of_u[l].t.of(cells), of_dual[l].t.of(cells),
                  levels_[l].e.of(cells));
    });
  }
  substitute_down(flow, of_u);
  a_->unpad(flow, of_u[0].x, drawn.u, {});
  substitute_down(flow, of_dual);
  a_->unpad(flow, of_dual[0].x, drawn.dual, {});
  return drawn;
}

#define TEGULA_INSTANTIATE(T) template class UlvFactor<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
