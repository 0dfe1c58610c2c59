#include "tegula/norms.hpp"

#include "codelets/operations/entrywise.hpp"
#include "core/tasks/pending.hpp"
#include "solvers/checked/backward_error.hpp"
#include "solvers/checked/host_matrix.hpp"
#include "solvers/operations/arguments.hpp"
#include "solvers/operations/matrix_product.hpp"
#include "solvers/operations/unfolded.hpp"
#include "solvers/operations/weight_tiles.hpp"
#include "tegula/arithmetic.hpp"
#include "tiles/matrix/figures.hpp"

namespace tegula {

using namespace detail;

namespace {

template <class T>
Figures norms_of_rows(const Tiles<T>& a, Join join, const WeightTiles<T>* scaling = nullptr) {
  const Distribution owner = a.storage().geometry().owner;
  Figures norms(a.context(), a.rows(), [owner](TileIndex i) { return owner({i, i}); });
  // No task waits for a norm, so it fills the gaps that other calls leave.
  Flow flow(*a.context(), "norm",
            [](Index /*step*/, TilePosition /*tile*/) { return Priority{Priority::last}; });
  const Unfolded<T> whole(a);
  const auto join_rows = [&](TileIndex i, TileIndex j) {
    const auto a_ij = whole.get(flow, i, j);
    scaling == nullptr ? flow.submit(row_norms<T>, join, a_ij.tile, norms(i))
                       : flow.submit(weighted_norms<T>, join, scaling->rows(i, {}), a_ij.tile,
                                     scaling->columns(j, {}), norms(i));
    flow.release(a_ij.stored);
  };
  if (is_hermitian(a.structure()) && scaling == nullptr) {
    for (const TileIndex k : a.tile_columns()) join_rows(k, k);
    for (const auto [i, j] : off_diagonal_in_rounds(a)) {
      flow.submit(hermitian_norms<T>, join, a(i, j), norms(i), norms(j));
      flow.release(a(i, j));
    }
    for (const TileIndex k : a.tile_rows()) flow.send_to_host(norms(k));
    return norms;
  }
  for (const TileIndex j : a.tile_columns()) {
    flow.next_step();
    for (const TileIndex i : whole.column(j)) join_rows(i, j);
  }
  return norms;
}

template <class T>
Figures largest_in_columns(const TileMatrix<T>& a) {
  return norms_of_rows(input(a, Op::transpose), Join::maximum);
}

}  // namespace

template <class T>
Future<std::vector<double>> detail::row_norms_of(const Tiles<T>& a, Join join,
                                                 const WeightTiles<T>* scaling) {
  const Figures rows = norms_of_rows(a, join, scaling);
  return future_of({a.context(), {rows.storage().lineage()}}, [rows] {
    const std::vector<double> by_place = rows.gather();
    std::vector<double> norms(by_place.size());
    for (Index place = 0; place < std::ssize(norms); ++place)
      norms[rows.cuts().users(place)] = by_place[place];
    return norms;
  });
}

template <class T>
RowMeasure detail::row_measure_of(const Tiles<T>& a) {
  return [a](Join join, Op op, const Equilibration* weights) {
    const Orientation side = orientation_of<T>(op);
    if (weights == nullptr) return row_norms_of<T>(a.seen(side), join, nullptr).get();
    Equilibration in_range = *weights;
    for (std::vector<double>* line : {&in_range.rows, &in_range.columns}) {
      for (double& weight : *line)
        weight = std::clamp<double>(weight, std::numeric_limits<Real<T>>::min(),
                                    std::numeric_limits<Real<T>>::max());
    }
    const WeightTiles<T> scaling = WeightTiles<T>(a, in_range).seen(side);
    return row_norms_of(a.seen(side), join, &scaling).get();
  };
}

template <Scalar T>
Future<double> norm(const TileMatrix<T>& a, Norm kind) {
  const Join across = kind == Norm::frobenius ? Join::hypotenuse : Join::maximum;
  const Join along = kind == Norm::one || kind == Norm::infinity ? Join::sum : across;
  const Figures rows = norms_of_rows(input(a, kind == Norm::one ? Op::transpose : Op::none), along);
  return future_of({rows.storage().context(), {rows.storage().lineage()}}, [across, rows] {
    double norm = 0;
    for (const double row : rows.gather()) norm = joined(across, norm, row);
    return norm;
  });
}

template <Scalar T>
Future<double> backward_error(const TileMatrix<T>& a, const TileMatrix<T>& x, const TileMatrix<T>& b) {
  const Figures r_columns = largest_in_columns(residual(a, x, b));
  const Figures x_columns = largest_in_columns(x);
  const Figures b_columns = largest_in_columns(b);
  Future<double> a_norm = norm(a, Norm::infinity);
  Pending all = *Internals::pending(a_norm);
  for (const Figures& columns : {r_columns, x_columns, b_columns})
    all.calls.push_back(columns.storage().lineage());
  return future_of(std::move(all), [=]() mutable {
    const std::vector<double> r_norms = r_columns.gather();
    const std::vector<double> x_norms = x_columns.gather();
    const std::vector<double> b_norms = b_columns.gather();
    return worst_backward_error(a_norm.get(), r_norms, x_norms, b_norms);
  });
}

#define TEGULA_INSTANTIATE(T)                                                                              \
  template Future<std::vector<double>> detail::row_norms_of(const Tiles<T>&, Join, const WeightTiles<T>*); \
  template RowMeasure detail::row_measure_of(const Tiles<T>&);                                             \
  template Future<double> norm(const TileMatrix<T>&, Norm);                                                \
  template Future<double> backward_error(const TileMatrix<T>&, const TileMatrix<T>&, const TileMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
