#include "solvers/dense/lu_elimination.hpp"

#include "codelets/dense/pivoting.hpp"
#include "codelets/dense/unpivoted.hpp"
#include "codelets/precision/half_panel.hpp"
#include "core/runtime/context.hpp"
#include "solvers/dense/pivots.hpp"
#include "solvers/dense/super_panels.hpp"

namespace tegula::detail {
namespace {

// The longest path from an update runs along its column to the diagonal, and then through all later panels,
// each of which takes as long as several updates.
template <class T>
Priority nearness_to_panels(const Tiles<T>& across, TileIndex k, TilePosition tile) {
  constexpr Index updates_in_a_panel = 3;
  const Index distance = across.depth(tile.column, k) - across.depth(k, k);
  return {-number(k) - updates_in_a_panel * (number(k) + distance), distance <= 1};
}

template <class T>
class GeneralElimination {
 public:
  GeneralElimination(const Tiles<T>& a, Pivoting pivoting, Passes passes)
      : a_(a),
        across_(a.transpose()),
        panels_(a, passes),
        pivots_(Figures::beside_diagonal(a, Pivots::doubles)),
        flow_(*a.context(), "lu",
              [this](Index step, TilePosition tile) { return urgency(TileIndex{step}, tile); }) {
    if (pivoting == Pivoting::none) return;
    swaps_ = std::make_shared<const Figures>(a.context(), a.diagonal(),
                                             [owner = a.storage().geometry().owner](TileIndex k) {
                                               return owner({k, k});
                                             });
  }

  /// The updates read `factors`, which is a, or takes half-precision copies of its tiles.
  template <class Factor>
  Exchanged run(const Tiles<Factor>& factors) {
    panels_.for_each_step([&](TileIndex k) {
      step(k, factors);
      panels_.several() ? make_way(k) : finish_row(k, factors);
    });
    if (panels_.several()) finish_columns();
    for (const TileIndex i : a_.tile_rows().subspan(a_.diagonal().count())) {
      for (const TileIndex j : a_.tile_columns()) flow_.release(a_(i, j));
    }
    return {
        judge_pivots(flow_, pivots_, numbering_of(a_.columns()), swaps_ ? Demand::finite : Demand::nonzero),
        swaps_, flow_.lineage()};
  }

 private:
  [[nodiscard]] bool exchanges_in_l() const { return swaps_ && a_.is_full(); }

  [[nodiscard]] Priority urgency(TileIndex k, TilePosition tile) const {
    if (tile.column >= k) return panels_.urgency(k, tile, nearness_to_panels(across_, k, tile));
    return {Priority::last + (panels_.several() ? a_.columns().count() - number(tile.column) : 0)};
  }

  template <class Factor>
  void step(TileIndex k, const Tiles<Factor>& factors) {
    flow_.go_to_step(number(k));
    if (panels_.contains(k)) factor_panel(k);
    for (const TileIndex i : a_.below(k)) provide(a_(i, k), factors(i, k));
    for (const TileIndex j : a_.right_of(k)) {
      if (!panels_.contains(j)) continue;
      exchange(k, j);
      flow_.submit(trsm<T>, Side::left, unit_lower, a_(k, k), a_(k, j));
      provide(a_(k, j), factors(k, j));
      update(k, j, factors);
      flow_.release(factors(k, j));
    }
  }

  template <class Factor>
  void finish_row(TileIndex k, const Tiles<Factor>& factors) {
    if (!exchanges_in_l() || !std::is_same_v<T, Factor>) {
      for (const TileIndex i : a_.below(k)) flow_.release(factors(i, k));
    }
    if (exchanges_in_l()) {
      for (const TileIndex j : a_.tile_columns().first(number(k))) exchange(k, j);
    }
    for (const TileIndex j : across_.column(k)) flow_.release(a_(k, j));
  }

  void make_way(TileIndex k) {
    for (const TileIndex i : a_.column(k)) {
      if (i < k) continue;
      if (panels_.contains(k) && !panels_.is_last()) flow_.send_to_host(a_(i, k));
      flow_.set_aside(a_(i, k));
    }
  }

  // Later super-panels need a column of l as its step left it, so it gets all its exchanges at the end.
  void finish_columns() {
    for (const TileIndex j : a_.diagonal().tiles()) {
      for (Index k = number(j) + 1; exchanges_in_l() && k < a_.diagonal().count(); ++k) {
        flow_.go_to_step(k);
        exchange(TileIndex{k}, j);
      }
      for (const TileIndex i : a_.column(j)) flow_.release(a_(i, j));
    }
  }

  void factor_panel(TileIndex k) {
    if (swaps_) {
      flow_.submit(getrf<T>, beside_panel(a_, k, a_, k), (*swaps_)(k), pivots_(k));
    } else {
      flow_.submit(unpivoted_getrf<T>, a_(k, k), pivots_(k));
      for (const TileIndex i : a_.below(k))
        flow_.submit(trsm<T>, Side::right, Triangle::upper, a_(k, k), a_(i, k));
    }
    flow_.send_to_host(pivots_(k));
  }

  void exchange(TileIndex k, TileIndex j) {
    if (swaps_) flow_.submit(laswp<T>, (*swaps_)(k), Direction::forwards, beside_panel(a_, k, a_, j));
  }

  // The next panel must not wait for a long run of tiles.
  template <class Factor>
  void update(TileIndex k, TileIndex j, const Tiles<Factor>& factors) {
    const std::size_t longest = j == a_.right_of(k).front() ? 1 : a_.context()->tuning().tiles_in_lu_update();
    for (std::span<const TileIndex> rows = a_.below(k); !rows.empty();) {
      std::vector<TileRef<Factor>> l;
      std::vector<TileRef<T>> c;
      do {
        l.push_back(factors(rows.front(), k));
        c.push_back(a_(rows.front(), j));
        rows = rows.subspan(1);
      } while (!rows.empty() && c.size() < longest && a_(rows.front(), j).owner() == c[0].owner());
      flow_.submit(column_update<T, Factor>, l, factors(k, j), c);
    }
  }

  template <class Factor>
  void provide(const TileRef<T>& tile, const TileRef<Factor>& copy) {
    if constexpr (!std::is_same_v<T, Factor>) flow_.submit(round_copy<T>, tile, copy);
  }

  const Tiles<T>& a_;
  Tiles<T> across_;
  SuperPanels<T> panels_;
  Figures pivots_;
  std::shared_ptr<const Figures> swaps_;
  Flow flow_;
};

template <class T, class Factor>
Exchanged eliminate_with(const Tiles<T>& a, Pivoting pivoting, const Tiles<Factor>& factors) {
  // Half-precision copies are not kept for a later super-panel.
  return GeneralElimination<T>(a, pivoting, std::is_same_v<T, Factor> ? Passes::as_needed : Passes::one)
      .run(factors);
}

}  // namespace

template <class T>
Exchanged eliminate_general(const Tiles<T>& a, Pivoting pivoting, Updates updates) {
  Exchanged result = [&] {
    if constexpr (std::is_same_v<T, Single<T>>) {
      if (updates == Updates::half)
        return eliminate_with(
            a, pivoting, a.template alike<Half<T>>({.window = 2 * a.largest_column() * sizeof(Half<T>)}));
    }
    return eliminate_with(a, pivoting, a);
  }();
  const Flow judgement(*a.context(), "lu");
  judgement.lineage()->add_parent(std::exchange(result.nonsingular, judgement.lineage()));
  judgement.lineage()->set_check([determinant = result.determinant]() mutable {
    if (const std::optional<Index> column = determinant.get().zero_pivot) throw Singular(*column);
  });
  return result;
}

#define TEGULA_INSTANTIATE(T) template Exchanged eliminate_general(const Tiles<T>&, Pivoting, Updates);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
