#include "tegula/solvers/cholesky.hpp"

#include <numeric>

#include "tegula/codelets/dense.hpp"
#include "tegula/codelets/entrywise.hpp"
#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/products.hpp"
#include "tegula/solvers/triangular.hpp"
#include "tegula/tiles/figures.hpp"

namespace tegula {

using namespace detail;

namespace {

// The longest path from the update of tile (i, j) in step k to the end shortens as i + j + k grows.
Index nearness_to_critical_path(Index step, TilePosition tile) {
  return -step - number(tile.row) - number(tile.column);
}

// Past the first bad pivot the factor is meaningless, so later ones say nothing.
void throw_first_bad_pivot(const Figures& bad_pivots, const Partition& rows) {
  const std::vector<double> row_in_tile = bad_pivots.gather_finished();
  for (const TileIndex k : rows.tiles()) {
    if (const auto row = static_cast<Index>(row_in_tile[number(k)]))
      throw NotPositiveDefinite(rows.start(k) + row - 1);
  }
}

// a = l, where a = l lᴴ. The pattern must be closed under fill.
template <class T>
void factor_lower(const Tiles<T>& a) {
  const Figures bad_pivots = Figures::beside_diagonal(a);
  Flow flow(*a.context(), "cholesky", nearness_to_critical_path);
  for (const TileIndex k : a.tile_columns()) {
    flow.next_step();
    flow.submit(potrf<T>, a(k, k), bad_pivots(k));
    for (const TileIndex i : a.below(k))
      flow.submit(trsm<T>, Side::right, Triangle::upper, a(k, k).adjoint(), a(i, k));
    for (const TileIndex j : a.below(k)) {
      flow.submit(herk<T>, Real<T>{-1}, a(j, k), a(j, j));
      for (const TileIndex i : a.below(k, j))
        flow.submit(gemm<T>, T{-1}, a(i, k), a(j, k).adjoint(), T{1}, a(i, j));
    }
    for (const TileIndex i : a.column(k)) flow.release(a(i, k));
  }
  flow.set_check(bad_pivots.storage(),
                 [bad_pivots, rows = a.rows()] { throw_first_bad_pivot(bad_pivots, rows); });
}

}  // namespace

template <Scalar T>
Cholesky<T> cholesky(TileMatrix<T>&& a) {
  if (a.rows() != a.columns())
    throw InvalidInput(fmt::format("a {} x {} matrix is not square", a.rows(), a.columns()));
  if (a.structure() != Structure::general && !is_hermitian(a.structure())) {
    throw InvalidInput("a triangular matrix is not Hermitian");
  }
  const Triangle triangle = stored_triangle(a.structure()).value_or(Triangle::lower);
  auto factor = Internals::make<TileMatrix<T>>(input(a).as(triangular(triangle)));
  if (input(factor).storage().read_only()) factor = copy(factor);
  factor_lower(input(factor, triangle == Triangle::lower ? Op::none : Op::adjoint));
  const TileMatrix<T> consumed = std::move(a);
  return Internals::make<Cholesky<T>>(std::move(factor));
}

template <Scalar T>
void Cholesky<T>::solve(TileMatrix<T>& b) const {
  const bool lower = factor_.structure() == Structure::lower_triangular;
  triangular_solve(Side::left, lower ? Op::none : Op::adjoint, factor_, b);
  triangular_solve(Side::left, lower ? Op::adjoint : Op::none, factor_, b);
}

template <Scalar T>
Future<double> Cholesky<T>::log_determinant() const {
  const Tiles<T> l = input(factor_);
  const Figures sums = Figures::beside_diagonal(l);
  Flow flow(*l.context(), "log-determinant");
  for (const TileIndex k : l.tile_columns()) flow.submit(sum_log_diagonal<T>, l(k, k), sums(k));
  return Future<double>([sums] {
    const std::vector<double> terms = sums.gather();
    return 2 * std::accumulate(terms.begin(), terms.end(), 0.0);
  });
}

#define TEGULA_INSTANTIATE(T) \
  template class Cholesky<T>; \
  template Cholesky<T> cholesky(TileMatrix<T>&&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)

}  // namespace tegula
