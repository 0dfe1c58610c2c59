#include "tegula/solvers/cholesky.hpp"

#include <numeric>

#include "tegula/codelets/dense.hpp"
#include "tegula/core/lineage.hpp"
#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/products.hpp"
#include "tegula/solvers/substitution.hpp"
#include "tegula/solvers/triangular.hpp"
#include "tegula/tiles/figures.hpp"
#include "tegula/tiles/recut.hpp"

namespace tegula {

using namespace detail;

namespace {

// The longest path from the update of tile (i, j) in step k to the end shortens as i + j + k grows. Only the
// tiles that exist are counted, or an arrow's chain would be left for last.
template <class T>
Flow::Urgency nearness_to_critical_path(const Tiles<T>& a) {
  return [&a](Index step, TilePosition tile) {
    const TileIndex k{step};
    return -3 * step - a.depth(tile.row, k) - a.depth(tile.column, k);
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

// a = l, where a = l lᴴ. The pattern must be closed under fill. Gives log det a.
template <class T>
Future<double> factor_lower(const Tiles<T>& a) {
  const Figures pivots = Figures::beside_diagonal(a, Pivots::doubles);
  Flow flow(*a.context(), "cholesky", nearness_to_critical_path(a));
  for (const TileIndex k : a.tile_columns()) {
    flow.next_step();
    flow.submit(potrf<T>, a(k, k), pivots(k));
    for (const TileIndex i : a.below(k))
      flow.submit(trsm<T>, Side::right, Triangle::upper, a(k, k).adjoint(), a(i, k));
    for (const TileIndex j : a.below(k)) {
      flow.submit(herk<T>, Real<T>{-1}, a(j, k), Real<T>{1}, a(j, j));
      for (const TileIndex i : a.below(k, j))
        flow.submit(gemm<T>, T{-1}, a(i, k), a(j, k).adjoint(), T{1}, a(i, j));
    }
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

// The tiles of a that its factor replaces, with the factor's structure.
template <class T>
Tiles<T> triangle_of(const TileMatrix<T>& a) {
  if (a.rows() != a.columns())
    throw InvalidInput(fmt::format("a {} x {} matrix is not square", a.rows(), a.columns()));
  if (a.structure() != Structure::general && !is_hermitian(a.structure())) {
    throw InvalidInput("a triangular matrix is not Hermitian");
  }
  return input(a).as(triangular(stored_triangle(a.structure()).value_or(Triangle::lower)));
}

// A read-only matrix is loaded straight into the new tiles, each when the factorization first needs it.
template <class T>
Tiles<T> writable_copy(const Tiles<T>& a, std::optional<double> window = std::nullopt) {
  if (!a.storage().read_only()) return input(copy(Internals::make<TileMatrix<T>>(a)));
  Source source = a.storage().writable_source();
  source.window = window;
  return a.alike(std::move(source));
}

template <class T>
Cholesky<T> factored(const Tiles<T>& a) {
  return Internals::make<Cholesky<T>>(Internals::make<TileMatrix<T>>(a), factor_lower(a.lower()));
}

// The most bytes in the columns that are being updated at one time.
template <class T>
double largest_front(const Tiles<T>& a) {
  std::vector<double> growth(a.columns().count() + 1);
  for (const TileIndex j : a.tile_columns()) {
    growth[number(a.first_in_row(j))] += a.entries_in(j);
    growth[number(j) + 1] -= a.entries_in(j);
  }
  std::partial_sum(growth.begin(), growth.end(), growth.begin());
  return std::ranges::max(growth) * sizeof(T);
}

}  // namespace

template <Scalar T>
Cholesky<T> cholesky(TileMatrix<T>&& a) {
  const Tiles<T> given = triangle_of(a);
  Cholesky<T> factor = factored(given.storage().read_only() ? writable_copy(given) : given);
  const TileMatrix<T> consumed = std::move(a);
  return factor;
}

template <Scalar T>
Cholesky<T> cholesky(const TileMatrix<T>& a) {
  const Tiles<T> l = writable_copy(triangle_of(a));
  Cholesky<T> factor = factored(l);
  input(a).storage().outlast(l.storage().lineage());
  return factor;
}

template <Scalar T>
Future<double> log_determinant(const TileMatrix<T>& a) {
  const Tiles<T> given = triangle_of(a);
  const Tiles<T> l = writable_copy(given, largest_front(given.lower()));
  // Destroying the tiles here might wait for them.
  Future<double> result([l, logarithm = factor_lower(l.lower())]() mutable { return logarithm.get(); });
  given.storage().outlast(l.storage().lineage());
  return result;
}

template <Scalar T>
void Cholesky<T>::solve(TileMatrix<T>& b) const {
  const Tiles<T> l = input(factor_).lower();
  const Tiles<T> sides = output(b, l);
  update_as_cut(
      sides, shared_cuts(columns_of(l, "rows of the matrix"), rows_of(sides, "rows of the right-hand side")),
      sides.columns(), [&](const Tiles<T>& x) {
        substitute(l, x);
        substitute(l.adjoint(), x);
      });
}

template <Scalar T>
void Cholesky<T>::solve_adjoint_factor(TileMatrix<T>& b) const {
  triangular_solve(Side::left, factor_.structure() == Structure::lower_triangular ? Op::adjoint : Op::none,
                   factor_, b);
}

#define TEGULA_INSTANTIATE(T)                          \
  template class Cholesky<T>;                          \
  template Cholesky<T> cholesky(TileMatrix<T>&&);      \
  template Cholesky<T> cholesky(const TileMatrix<T>&); \
  template Future<double> log_determinant(const TileMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
