#include "solvers/fronts/pivoted_fronts.hpp"

#include "codelets/fronts/pivoted.hpp"
#include "core/base/patterns.hpp"
#include "core/tasks/pending.hpp"
#include "solvers/dense/inverse_steps.hpp"
#include "solvers/fronts/front_elimination.hpp"
#include "solvers/operations/substitution.hpp"

namespace tegula::detail {
namespace {

/// Each side is treated as LDL's one is, but with the other side for its transposed entries.
template <class T>
class PivotedSteps {
 public:
  explicit PivotedSteps(const PivotedFronts<T>& a) : a_(a), rule_(a.rule()) {
    for (const Fronts<T>& side : a.sides()) w_.push_back(side.passing_panels());
  }

  void factor_diagonal(Flow& flow, TileIndex k, const TileRef<double>& done) const {
    flow.submit(FactorPivotedTile<T>{}, rule_,
                a_.of_sides([&](const Fronts<T>& side) { return side.tiles()(k, k); }), a_.pivots(k), done);
    flow.send_to_host(a_.pivots(k));
  }

  void solve_panel(Flow& flow, TileIndex k) const {
    for (const TileIndex i : l(0).below(k)) {
      for (int side = 0; side < rule_.sides; ++side)
        flow.submit(SolvePivotedTile<T>{}, l(rule_.other(side))(k, k).seen(rule_.symmetry), a_.pivots(k),
                    division_of_side(side), l(side)(i, k), w_[side](i, k));
    }
  }

  void update(Flow& flow, TileIndex k, TileIndex j, std::span<const TileIndex> rows) const {
    for (int side = 0; side < rule_.sides; ++side) {
      const Tiles<T>& a = l(side);
      const TileRef<T> w = w_[rule_.other(side)](j, k);
      flow.submit(Gemmt<T>{}, a(j, k), w.seen(rule_.symmetry), a(j, j));
      for (const TileIndex i : rows)
        flow.submit(gemm<T>, T{-1}, a(i, k), w.seen(rule_.symmetry), T{1}, a(i, j));
      flow.release(w);
    }
  }

  // The elimination releases the first side's tiles.
  void finish(Flow& flow, TileIndex k) const {
    flow.release(a_.pivots(k));
    if (rule_.sides == 1) return;
    for (const TileIndex i : l(1).column(k)) flow.release(l(1)(i, k));
  }

 private:
  [[nodiscard]] const Tiles<T>& l(int side) const { return a_.sides()[side].tiles(); }

  const PivotedFronts<T>& a_;
  PivotRule rule_;
  /// These take each panel before it is divided by D.
  std::vector<Tiles<T>> w_;
};

// It has a tile beside each diagonal tile of panels.
template <class T>
Tiles<T> tiles_of_pivots(const Fronts<T>& l, std::vector<TileIndex>& steps, std::vector<PivotRow<T>> known) {
  const std::shared_ptr<const FrontPlan>& plan = l.shared_plan();
  std::vector<Index> starts{0};
  std::vector<TileIndex> diagonal;
  for (const TileIndex k : l.tiles().tile_columns()) {
    steps.push_back(TileIndex{std::ssize(diagonal)});
    if (!plan->is_panel({k, k})) continue;
    const FrontPart& part = plan->part_at(k);
    starts.push_back(starts.back() + (part.is_large ? l.tiles().rows().size(k) : part.group.pivots));
    diagonal.push_back(k);
  }
  const auto beside = [&](const Distribution& of_factor) {
    return !of_factor ? Distribution() : [of_factor, diagonal](TilePosition tile) {
      return of_factor({diagonal[number(tile.row)], diagonal[number(tile.row)]});
    };
  };
  Source source;
  if (!known.empty()) {
    source.function =
        by_blocks([plan, rows = std::make_shared<const std::vector<PivotRow<T>>>(std::move(known))](
                      Index top, Index left, const RawBlock& block) {
          for (Index j = 0; j < block.columns; ++j) {
            for (Index i = 0; i < block.rows; ++i)
              block.as<T>()(i, j) = (*rows)[plan->pivot_rows().users(top + i)].at(left + j);
          }
        });
  }
  const bool is_known = source.function != nullptr;
  Tiles<T> d = Tiles<T>::from(
      l.context(),
      {Partition(std::move(starts)), Partition::uniform(PivotColumn::count, PivotColumn::count),
       Pattern::dense(std::ssize(diagonal), 1), beside(plan->geometry().owner)},
      Structure::general, beside_fronts(*plan, std::move(source), beside(plan->homes())));
  if (is_known) d.storage().fill();
  return d;
}

}  // namespace

template <class T>
PivotedFronts<T>::PivotedFronts(const ForFronts<T>& a, PivotRule rule)
    : PivotedFronts(
          rule.sides == 1 ? std::vector{a.fronts(true)} : std::vector{a.fronts(true, 0), a.fronts(true, 1)},
          rule) {}

template <class T>
PivotedFronts<T>::PivotedFronts(std::vector<Fronts<T>> sides, PivotRule rule, std::vector<PivotRow<T>> d)
    : sides_(std::move(sides)), rule_(rule), d_(tiles_of_pivots(sides_[0], steps_, std::move(d))) {}

template <class T>
std::vector<TileRef<T>> PivotedFronts<T>::updates_of_children(const FrontPart& group) const {
  std::vector<TileRef<T>> tiles;
  for (const Fronts<T>& side : sides_)
    std::ranges::copy(side.updates_of_children(group), std::back_inserter(tiles));
  return tiles;
}

template <class T>
Future<FoundPivots<T>> PivotedFronts<T>::factor() const {
  const PivotedSteps<T> steps(*this);
  Elimination<T> elimination(rule_.sides == 2 ? "lu" : "ldl", sides_[0].tiles(), Passes::one);
  Flow& flow = elimination.flow();
  const auto submit_group = [&](const FrontPart& part, const TileRef<double>& done,
                                const std::vector<TileRef<double>>& after) {
    const TileRef<T> d = pivots(TileIndex{part.first_tile});
    flow.submit(FactorPivotedGroup<T>{}, rule_, sides_[0].layout(part), sides_[0].indices(part),
                updates_of_children(part), of_sides([&](const Fronts<T>& side) { return side.panels(part); }),
                of_sides([&](const Fronts<T>& side) { return side.updates(part); }), d, done, after);
    flow.send_to_host(d);
  };
  eliminate_fronts<T>(sides_, elimination, steps, submit_group, nullptr);
  const auto found = std::make_shared<std::optional<FoundPivots<T>>>();
  flow.set_check(d_.storage(), [found, d = d_, plan = sides_[0].shared_plan(), pivoting = pivoting()] {
    found->emplace(d, *plan, pivoting);
  });
  return future_of({context(), {flow.lineage()}}, [context = context(), call = flow.lineage(), found] {
    call->wait(*context);
    return found->value();
  });
}

template <class T>
void PivotedFronts<T>::divide(Orientation op, bool conjugates, const Tiles<T>& x) const {
  Flow flow(*context(), "diagonal solve");
  flow.prefer_gpus(plan().limits().on_gpus);
  for (const TileIndex j : x.tile_columns()) {
    const auto submit_all = [&] {
      for (auto next = d_.tile_rows().begin(); const TileIndex i : x.tile_rows()) {
        std::vector<TileRef<T>> d;
        while (next != d_.tile_rows().end() && d_.rows().start(*next) < x.rows().end(i))
          d.push_back(d_(*next++, TileIndex{0}));
        flow.submit(DivideByPivots<T>{}, d, op, conjugates, x(i, j));
      }
    };
    plan().limits().entries_in_solve > 0 ? flow.fuse(DivideByPivots<T>::name, submit_all) : submit_all();
  }
}

// A backward pass solves with a side's adjoint. For its transpose, x is conjugated before and after.
template <class T>
void PivotedFronts<T>::solve(Orientation op, const Tiles<T>& b, const RowChange& in,
                             const RowChange& out) const {
  const int first = op.transposed ? rule_.sides - 1 : 0;
  const bool takes_transpose = is_complex<T> && !rule_.symmetry.conjugated;
  const bool is_conjugated = is_complex<T> && op.conjugated != (op.transposed && rule_.symmetry.conjugated);
  const auto passes = [&](const SolveVectors<T>& vectors) {
    if (is_conjugated) conjugate_all(vectors.pivots);
    sweep_fronts(Pass::forward, sides_[first], vectors);
    divide(first == 0 ? Orientation{} : as_adjoint<T>, takes_transpose, vectors.pivots);
    sweep_fronts(Pass::backward, sides_[rule_.other(first)], vectors);
    if (is_conjugated != takes_transpose) conjugate_all(vectors.pivots);
  };
  with_vectors<T>(sides_[0], b, passes, in, out);
}

template <class T>
std::vector<T> PivotedFronts<T>::entries(const SparsePattern& places) const {
  const auto of = [&](const Fronts<T>& side) {
    return InFronts<T>(side, Structure::hermitian_lower).entries(places);
  };
  std::vector<T> found = of(sides_[0]);
  const std::vector<T> upper = rule_.sides == 2 ? of(sides_[1]) : std::vector<T>();
  for_each_entry(places, [&](Index k, Index i, Index j) {
    if (plan().place_of(i) < plan().place_of(j))
      found[k] = rule_.sides == 2 ? upper[k] : rule_.symmetry(conjugate(found[k]));
  });
  return found;
}

template <class T>
PivotedFronts<T> PivotedFronts<T>::copy() const {
  PivotedFronts other = *this;
  for (Fronts<T>& side : other.sides_) side = copy_of(side);
  return other;
}

// As in invert_fronts. A side's g has w = l_kk⁻¹ and g_i = l_ik w. With the other side's primed, and the rows
// i and j below k: x_ik = −Σ x_ij g_j, and x_kk = w'ᴴ D⁻¹ w − Σ g'_iᴴ x_ik.
template <class T>
void PivotedFronts<T>::invert() const {
  std::vector<Tiles<T>> g;
  for (const Fronts<T>& side : sides_) g.push_back(side.passing_panels());
  Flow flow(*context(), "inverse");
  flow.prefer_gpus(plan().limits().on_gpus);
  const auto symmetrize = [&](Symmetrizing how, TileIndex k) {
    flow.submit(MirrorSides<T>{}, how, rule_,
                of_sides([&](const Fronts<T>& side) { return side.tiles()(k, k); }));
  };
  const auto invert_column = [&](TileIndex k) {
    const std::vector<TileIndex> rows = backwards(sides_[0].tiles().below(k));
    for (int side = 0; side < rule_.sides; ++side) {
      const Tiles<T>& x = sides_[side].tiles();
      const Tiles<T>& other = sides_[rule_.other(side)].tiles();
      flow.submit(trtri<T>, x(k, k), g[side](k, k));
      for (const TileIndex i : rows) flow.submit(trmm<T>, x(i, k), g[side](k, k), g[side](i, k));
      for (const TileIndex j : rows) {
        for (const TileIndex i : rows) {
          const TileRef<T> known = i >= j ? x(i, j) : other(j, i).seen(rule_.symmetry);
          flow.submit(gemm<T>, T{-1}, known, g[side](j, k), j == rows.front() ? T{0} : T{1}, x(i, k));
          if (context()->common().capped) flow.set_aside(known);
        }
      }
    }
    const Tiles<T>& x = sides_[0].tiles();
    flow.submit(ProductOverPivots<T>{}, g.back()(k, k).seen(rule_.symmetry), pivots(k), g[0](k, k), x(k, k));
    for (const TileIndex i : rows)
      flow.submit(gemm<T>, T{-1}, g.back()(i, k).seen(rule_.symmetry), x(i, k), T{1}, x(k, k));
    symmetrize(Symmetrizing::share, k);
    symmetrize(Symmetrizing::unfold, k);
    for (const Tiles<T>& quotients : g) {
      for (const TileIndex i : x.column(k)) flow.release(quotients(i, k));
    }
  };
  for (auto part = plan().parts().rbegin(); part != plan().parts().rend(); ++part) {
    for (int k = part->tiles.count() - 1; k >= 0; --k) {
      flow.next_step();
      const TileIndex column{part->first_tile + k};
      k < part->tiles.of_pivots() ? invert_column(column) : symmetrize(Symmetrizing::unfold, column);
    }
    flow.next_step();
    if (!part->is_large)
      flow.submit(InvertPivotedGroup<T>{}, rule_, sides_[0].layout(*part), sides_[0].indices(*part),
                  pivots(TileIndex{part->first_tile}),
                  of_sides([&](const Fronts<T>& side) { return side.panels(*part); }),
                  of_sides([&](const Fronts<T>& side) { return side.updates(*part); }),
                  updates_of_children(*part));
    for (const Fronts<T>& side : sides_) {
      if (part->is_large) submit_overlaps(flow, Way::down, side, *part);
      side.for_each_tile(*part, true, [&](const Tile& tile) { flow.release(tile); });
      side.drop(flow, *part, false);
    }
  }
}

#define TEGULA_INSTANTIATE(T) template class PivotedFronts<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
