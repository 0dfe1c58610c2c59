#include "tegula/solvers/cholesky.hpp"

#include <numeric>

#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/elimination.hpp"
#include "tegula/solvers/factor_tiles.hpp"
#include "tegula/solvers/substitution.hpp"
#include "tegula/solvers/triangular.hpp"

namespace tegula {

using namespace detail;

namespace {

template <class T>
Cholesky<T> factored(const Tiles<T>& a) {
  return Internals::make<Cholesky<T>>(a, factor_lower(a.lower()));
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
  return factor_in_place(std::move(a), triangle_of(a), factored<T>);
}

template <Scalar T>
Cholesky<T> cholesky(const TileMatrix<T>& a) {
  return factor_a_copy(triangle_of(a), factored<T>);
}

template <Scalar T>
Future<double> log_determinant(const TileMatrix<T>& a) {
  const Tiles<T> given = triangle_of(a);
  const Tiles<T> l = writable_copy(given, largest_front(given.lower()));
  // Destroying the tiles here might wait for them.
  Future<double> result(
      [l, determinant = factor_lower(l.lower())]() mutable { return determinant.get().logarithm; });
  given.storage().outlast(l.storage().lineage());
  return result;
}

template <Scalar T>
Cholesky<T>::Cholesky(const Tiles<T>& factor, Future<Determinant> determinant)
    : Factorization<T>(as_matrix(factor), std::move(determinant),
                       [](const Tiles<T>& triangle, Orientation op, const Tiles<T>& b) {
                         solve_mirrored(as_adjoint<T>, op, b, [&] { substitute_twice(triangle.lower(), b); });
                       }) {}

template <Scalar T>
void Cholesky<T>::solve_adjoint_factor(TileMatrix<T>& b) const {
  triangular_solve(Side::left,
                   this->factor().structure() == Structure::lower_triangular ? Op::adjoint : Op::none,
                   this->factor(), b);
}

#define TEGULA_INSTANTIATE(T)                          \
  template class Cholesky<T>;                          \
  template Cholesky<T> cholesky(TileMatrix<T>&&);      \
  template Cholesky<T> cholesky(const TileMatrix<T>&); \
  template Future<double> log_determinant(const TileMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
