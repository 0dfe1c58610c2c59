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
    // As far as the first two tiles of the next column.
    constexpr Index near = 3;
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

template <class T>
class Elimination {
 public:
  Elimination(const Tiles<T>& a, const ColumnFiller& fill)
      : a_(a),
        fill_(fill),
        filled_(a.columns().count(), !fill),
        pivots_(Figures::beside_diagonal(a, Pivots::doubles)),
        flow_(*a.context(), "cholesky", nearness_to_critical_path(a)) {}

  void step(TileIndex k) {
    factor_diagonal(k);
    for (const TileIndex i : a_.below(k))
      flow_.submit(trsm<T>, Side::right, Triangle::upper, a_(k, k).adjoint(), a_(i, k));
    update(a_, k);
  }

  /// `l` takes a rough copy of the column.
  void rough_step(const Tiles<Rough<T>>& l, TileIndex k) {
    factor_diagonal(k);
    if (!a_.below(k).empty()) flow_.submit(invert_and_round<T>, a_(k, k), l(k, k));
    for (const TileIndex i : a_.below(k)) flow_.submit(divide_and_round<T>, l(k, k), a_(i, k), l(i, k));
    update(l, k);
    for (const TileIndex i : a_.column(k)) flow_.release(l(i, k));
  }

  Future<double> finish() {
    const auto logarithm = std::make_shared<double>();
    flow_.set_check(pivots_.storage(), [logarithm, pivots = pivots_, rows = a_.rows()] {
      *logarithm = log_determinant_from(pivots.gather_finished(), rows);
    });
    return Future<double>([context = a_.context(), call = flow_.lineage(), logarithm] {
      call->wait(*context);
      return *logarithm;
    });
  }

 private:
  void reach(TileIndex column) {
    if (filled_[number(column)]) return;
    filled_[number(column)] = true;
    fill_(flow_, column);
  }

  void factor_diagonal(TileIndex k) {
    flow_.next_step();
    reach(k);
    flow_.submit(potrf<T>, a_(k, k), pivots_(k));
    pivots_.send_to_host(flow_, k);
  }

  template <class Factor>
  void update(const Tiles<Factor>& l, TileIndex k) {
    for (const TileIndex j : a_.below(k)) {
      reach(j);
      flow_.submit(herk<T, Factor>, Real<T>{-1}, l(j, k), Real<T>{1}, a_(j, j));
      for (const TileIndex i : a_.below(k, j))
        flow_.submit(gemm<T, Factor>, T{-1}, l(i, k), l(j, k).adjoint(), T{1}, a_(i, j));
    }
    for (const TileIndex i : a_.column(k)) flow_.release(a_(i, k));
  }

  const Tiles<T>& a_;
  const ColumnFiller& fill_;
  std::vector<bool> filled_;
  Figures pivots_;
  Flow flow_;
};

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
Future<double> factor_lower(const Tiles<T>& a, std::optional<TileIndex> rough_from,
                            const ColumnFiller& fill) {
  std::optional<Tiles<Rough<T>>> l;
  if (rough_from) l = a.template alike<Rough<T>>({.window = a.largest_column() * sizeof(Rough<T>)});
  Elimination<T> elimination(a, fill);
  for (const TileIndex k : a.tile_columns()) {
    if (!l || k < *rough_from) {
      elimination.step(k);
    } else if constexpr (std::is_same_v<T, Single<T>>) {
      elimination.rough_step(*l, k);
    }
  }
  return elimination.finish();
}

#define TEGULA_INSTANTIATE(T)                          \
  template Tiles<T> triangle_of(const TileMatrix<T>&); \
  template Future<double> factor_lower(const Tiles<T>&, std::optional<TileIndex>, const ColumnFiller&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
