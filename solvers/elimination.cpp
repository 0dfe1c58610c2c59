#include "tegula/solvers/elimination.hpp"

#include "tegula/codelets/dense.hpp"
#include "tegula/codelets/rough.hpp"
#include "tegula/core/lineage.hpp"
#include "tegula/solvers/arguments.hpp"
#include "tegula/tiles/figures.hpp"

namespace tegula::detail {
namespace {

// The longest path from the update of tile (i, j) in step k to the end shortens as i + j + k grows. Only the
// tiles that exist are counted, or an arrow's chain would be left for last.
template <class T>
Flow::Urgency nearness_to_critical_path(const Tiles<T>& a) {
  return [&a](Index step, TilePosition tile) {
    static const Index near = std::getenv("TG_NEAR") ? atoi(std::getenv("TG_NEAR")) : 3;
    const TileIndex k{step};
    const Index distance = a.depth(tile.row, k) + a.depth(tile.column, k);
    return Priority{-3 * step - distance, distance <= near};
  };
}

// Past the first bad pivot the factor is meaningless, so later ones say nothing.
double log_determinant_from(const std::vector<double>& figures, const Partition& rows) {
  long double sum = 0;
  for (const TileIndex k : rows.tiles()) {
    const Pivots pivots{figures[Pivots::doubles * number(k)], figures[Pivots::doubles * number(k) + 1]};
    if (const auto row = static_cast<Index>(pivots.first_bad))
      throw NotPositiveDefinite(rows.users(rows.start(k) + row - 1));
    sum += pivots.sum_of_logarithms;
  }
  return static_cast<double>(2 * sum);
}

// Takes column k of l, which is a's own or a rough copy of it, off the columns to its right.
template <class T, class Factor>
void update(Flow& flow, const Tiles<T>& a, const Tiles<Factor>& l, TileIndex k) {
  for (const TileIndex j : a.below(k)) {
    flow.submit(herk<T, Factor>, Real<T>{-1}, l(j, k), Real<T>{1}, a(j, j));
    for (const TileIndex i : a.below(k, j))
      flow.submit(gemm<T, Factor>, T{-1}, l(i, k), l(j, k).adjoint(), T{1}, a(i, j));
  }
}

template <class T>
void eliminate(Flow& flow, const Tiles<T>& a, TileIndex k) {
  for (const TileIndex i : a.below(k))
    flow.submit(trsm<T>, Side::right, Triangle::upper, a(k, k).adjoint(), a(i, k));
  update(flow, a, a, k);
}

template <class T>
void eliminate_roughly(Flow& flow, const Tiles<T>& a, const Tiles<Rough<T>>& l, TileIndex k) {
  if (a.below(k).empty()) return;
  flow.submit(invert_and_round<T>, a(k, k), l(k, k));
  for (const TileIndex i : a.below(k)) flow.submit(divide_and_round<T>, l(k, k), a(i, k), l(i, k));
  update(flow, a, l, k);
  for (const TileIndex i : a.column(k)) flow.release(l(i, k));
}

template <class T>
Future<double> factor_by(const Tiles<T>& a, const auto& eliminate_column) {
  const Figures pivots = Figures::beside_diagonal(a, Pivots::doubles);
  Flow flow(*a.context(), "cholesky", nearness_to_critical_path(a));
  for (const TileIndex k : a.tile_columns()) {
    flow.next_step();
    flow.submit(potrf<T>, a(k, k), pivots(k));
    pivots.send_to_host(flow, k);
    eliminate_column(flow, k);
    for (const TileIndex i : a.column(k)) flow.release(a(i, k));
  }
  const auto logarithm = std::make_shared<double>();
  flow.set_check(pivots.storage(), [logarithm, pivots, rows = a.rows()] {
    *logarithm = log_determinant_from(pivots.gather_finished(), rows);
  });
  return Future<double>([context = a.context(), call = flow.lineage(), logarithm] {
    call->wait(*context);
    return *logarithm;
  });
}

}  // namespace

template <class T>
Tiles<T> triangle_of(const TileMatrix<T>& a) {
  if (a.rows() != a.columns())
    throw InvalidInput(fmt::format("a {} x {} matrix is not square", a.rows(), a.columns()));
  if (a.structure() != Structure::general && !is_hermitian(a.structure())) {
    throw InvalidInput("a triangular matrix is not Hermitian");
  }
  return input(a).as(triangular(stored_triangle(a.structure()).value_or(Triangle::lower)));
}

template <class T>
Future<double> factor_lower(const Tiles<T>& a, std::optional<TileIndex> rough_from) {
  if constexpr (std::is_same_v<T, Single<T>>) {
    if (rough_from) {
      const auto l = a.template alike<Rough<T>>({.window = a.largest_column() * sizeof(Rough<T>)});
      return factor_by(a, [&](Flow& flow, TileIndex k) {
        k < *rough_from ? eliminate(flow, a, k) : eliminate_roughly(flow, a, l, k);
      });
    }
  }
  return factor_by(a, [&](Flow& flow, TileIndex k) { eliminate(flow, a, k); });
}

#define TEGULA_INSTANTIATE(T)                          \
  template Tiles<T> triangle_of(const TileMatrix<T>&); \
  template Future<double> factor_lower(const Tiles<T>&, std::optional<TileIndex>);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
