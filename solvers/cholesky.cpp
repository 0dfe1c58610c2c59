#include "tegula/solvers/cholesky.hpp"

#include <numeric>

#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/elimination.hpp"
#include "tegula/solvers/products.hpp"
#include "tegula/solvers/substitution.hpp"
#include "tegula/solvers/triangular.hpp"
#include "tegula/tiles/recut.hpp"

namespace tegula {

using namespace detail;

namespace {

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
  update_as_cut(sides, cuts_for_solve(l, sides), sides.columns(),
                [&](const Tiles<T>& x) { substitute_twice(l, x); });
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
