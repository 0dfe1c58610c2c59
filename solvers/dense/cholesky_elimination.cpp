#include "solvers/dense/cholesky_elimination.hpp"

#include "codelets/dense/dense.hpp"
#include "codelets/dense/unpivoted.hpp"
#include "codelets/precision/half_panel.hpp"
#include "core/tasks/pending.hpp"
#include "solvers/dense/factor_tiles.hpp"
#include "solvers/dense/inverse_probes.hpp"
#include "solvers/dense/own_updates.hpp"
#include "solvers/dense/pivots.hpp"
#include "solvers/dense/super_panels.hpp"

namespace tegula::detail {
namespace {

// The longest path from the update of tile (i, j) in step k to the end shortens as i + j + k grows. Only the
// tiles that exist are counted, or an arrow's chain would be left for last.
template <class T>
Priority nearness_to_critical_path(const Tiles<T>& a, TileIndex k, TilePosition tile) {
  // As far as the first two tiles of the next column.
  constexpr Index near = 3;
  const Index distance = a.depth(tile.row, k) + a.depth(tile.column, k);
  return {-3 * number(k) - distance, distance <= near};
}

template <class T>
class Elimination {
 public:
  Elimination(const char* name, const Tiles<T>& a, bool by_panels, ColumnFiller fill,
              InverseProbes<T>* probes = nullptr)
      : a_(a),
        probes_(probes),
        panels_(a, by_panels),
        fill_(std::move(fill)),
        filled_(a.columns().count(), !fill_),
        pivots_(Figures::beside_diagonal(a, Pivots::doubles)),
        flow_(*a.context(), name,
              [this](Index step, TilePosition tile) {
                const TileIndex k{step};
                return panels_.urgency(k, tile, nearness_to_critical_path(a_, k, tile));
              }),
        own_(flow_, a) {
    flow_.compute_where_kept();
  }

  Future<Determinant> run_definite(const std::optional<Tiles<Half<T>>>& l,
                                   std::optional<TileIndex> half_from) {
    panels_.for_each_step([&](TileIndex k) {
      flow_.go_to_step(number(k));
      if (!l || k < *half_from) {
        step(k);
      } else if constexpr (std::is_same_v<T, Single<T>>) {
        half_step(*l, k);
      }
    });
    return judge_pivots(flow_, pivots_, a_.columns(), Demand::positive);
  }

  Future<Determinant> run_indefinite(const Tiles<T>& w, Orientation symmetry) {
    panels_.for_each_step([&](TileIndex k) {
      flow_.go_to_step(number(k));
      indefinite_step(w, symmetry, k);
    });
    return judge_pivots(flow_, pivots_, a_.columns(), Demand::nonzero);
  }

 private:
  void step(TileIndex k) {
    if (panels_.contains(k)) {
      factor_diagonal(k);
      if (probes_ != nullptr) probes_->solve(flow_, a_, k);
      for (const TileIndex i : a_.below(k))
        flow_.submit(trsm<T>, Side::right, Triangle::upper, a_(k, k).adjoint(), a_(i, k));
    }
    update(a_, k);
  }

  /// `l` takes a half-precision copy of the column.
  void half_step(const Tiles<Half<T>>& l, TileIndex k) {
    factor_diagonal(k);
    if (!a_.below(k).empty()) flow_.submit(invert_and_round<T>, a_(k, k), l(k, k));
    for (const TileIndex i : a_.below(k)) flow_.submit(divide_and_round<T>, l(k, k), a_(i, k), l(i, k));
    update(l, k);
    for (const TileIndex i : a_.column(k)) flow_.release(l(i, k));
  }

  /// `w` takes the column times its pivots.
  void indefinite_step(const Tiles<T>& w, Orientation symmetry, TileIndex k) {
    flow_.submit(ldl_factor<T>, symmetry, a_(k, k), pivots_(k));
    flow_.send_to_host(pivots_(k));
    for (const TileIndex i : a_.below(k)) flow_.submit(ldl_solve<T>, symmetry, a_(k, k), a_(i, k), w(i, k));
    for (const TileIndex j : a_.below(k)) {
      flow_.submit(ldl_update<T>, symmetry, a_(j, k), w(j, k), a_(j, j));
      for (const TileIndex i : own_.below(k, j))
        flow_.submit(gemm<T>, T{-1}, a_(i, k), w(j, k).seen(symmetry), T{1}, a_(i, j));
      flow_.release(w(j, k));
    }
    for (const TileIndex i : a_.column(k)) flow_.release(a_(i, k));
  }

  void reach(TileIndex column) {
    if (filled_[number(column)]) return;
    filled_[number(column)] = true;
    fill_(flow_, column);
  }

  void factor_diagonal(TileIndex k) {
    reach(k);
    flow_.submit(potrf<T>, a_(k, k), pivots_(k));
    flow_.send_to_host(pivots_(k));
  }

  template <class Factor>
  void update(const Tiles<Factor>& l, TileIndex k) {
    for (const TileIndex j : a_.below(k)) {
      if (!panels_.contains(j)) continue;
      reach(j);
      flow_.submit(herk<T, Factor>, Real<T>{-1}, l(j, k), Real<T>{1}, a_(j, j));
      for (const TileIndex i : own_.below(k, j))
        flow_.submit(gemm<T, Factor>, T{-1}, l(i, k), l(j, k).adjoint(), T{1}, a_(i, j));
      if (probes_ != nullptr) probes_->update(flow_, a_, j, k);
    }
    if (probes_ != nullptr && panels_.contains(a_.column(k).back())) probes_->release(flow_, k);
    const bool must_make_way = panels_.contains(k) && !panels_.is_last();
    for (const TileIndex i : a_.column(k)) {
      if (must_make_way) flow_.send_to_host(a_(i, k));
      if (panels_.contains(i)) flow_.release(a_(i, k));
      if (panels_.is_later(i)) flow_.set_aside(a_(i, k));
    }
  }

  const Tiles<T>& a_;
  InverseProbes<T>* probes_;
  SuperPanels<T> panels_;
  ColumnFiller fill_;
  std::vector<bool> filled_;
  Figures pivots_;
  Flow flow_;
  OwnUpdates<T> own_;
};

}  // namespace

template <class T>
Tiles<T> triangle_of(const TileMatrix<T>& a) {
  require_square(a.rows(), a.columns());
  if (a.structure() != Structure::general && !is_hermitian(a.structure())) {
    throw InvalidInput("a triangular matrix is not Hermitian");
  }
  return input(a).as(triangular(stored_triangle(a.structure()).value_or(Triangle::lower)));
}

template <class T>
Future<Determinant> factor_lower(const Tiles<T>& a, std::optional<TileIndex> half_from,
                                 const ColumnFiller& fill) {
  std::optional<Tiles<Half<T>>> l;
  if (half_from) l = a.template alike<Half<T>>({.window = a.largest_column() * sizeof(Half<T>)});
  // A half-precision copy of a column is not kept for a later panel.
  return Elimination<T>("cholesky", a, !l, fill).run_definite(l, half_from);
}

template <class T>
Future<Streamed> stream_cholesky(const TileMatrix<T>& a) {
  const Tiles<T> given = triangle_of(a);
  // By super-panels, finished columns stay until the rest of the front has had them.
  const double front = largest_front(given.lower());
  const Tiles<T> l =
      writable_copy(given, front > working_bytes_of_all(*given.context()) ? 2 * front : front).lower();
  InverseProbes<T> probes(l);
  const ColumnFiller draw = [&](Flow& flow, TileIndex j) { probes.draw(flow, l, j); };
  // Destroying the tiles here might wait for them.
  Future<Streamed> result =
      mapped(Elimination<T>("cholesky", l, true, draw, &probes).run_definite(std::nullopt, std::nullopt),
             [l, probes](const Determinant& of_l) {
               return Streamed{of_l.logarithm, probes.inverse_norm()};
             });
  given.storage().outlast(l.storage().lineage());
  return result;
}

template <class T>
Future<Determinant> factor_lower_indefinite(const Tiles<T>& a, Orientation symmetry) {
  const Tiles<T> w = a.alike({.window = a.largest_column() * sizeof(T)});
  return Elimination<T>("ldl", a, false, nullptr).run_indefinite(w, symmetry);
}

#define TEGULA_INSTANTIATE(T)                                                         \
  template Future<Streamed> stream_cholesky(const TileMatrix<T>&);                    \
  template Tiles<T> triangle_of(const TileMatrix<T>&);                                \
  template Future<Determinant> factor_lower_indefinite(const Tiles<T>&, Orientation); \
  template Future<Determinant> factor_lower(const Tiles<T>&, std::optional<TileIndex>, const ColumnFiller&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
