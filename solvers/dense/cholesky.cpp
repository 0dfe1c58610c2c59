#include "tegula/cholesky.hpp"

#include "core/tasks/pending.hpp"
#include "solvers/dense/cholesky_steps.hpp"
#include "solvers/dense/factor_tiles.hpp"
#include "solvers/fronts/multifrontal.hpp"
#include "solvers/operations/arguments.hpp"
#include "solvers/operations/substitution.hpp"
#include "tegula/triangular.hpp"

namespace tegula {

using namespace detail;

namespace {

template <class T>
Cholesky<T> factored(Arithmetic arithmetic, const Tiles<T>& a) {
  return Internals::make<Cholesky<T>>(a, factor_lower(a.lower(), nullptr, arithmetic));
}

template <class T>
Cholesky<T> factored_in_fronts(const ForFronts<T>& a) {
  Fronts<T> l = a.fronts(true);
  Future<Determinant> determinant = factor_fronts(l);
  return Internals::make<Cholesky<T>>(
      matrix_in(std::move(l), triangular(stored_triangle(a.structure()).value_or(Triangle::lower))),
      std::move(determinant));
}

}  // namespace

template <Scalar T>
Cholesky<T> cholesky(TileMatrix<T>&& a, Arithmetic arithmetic) {
  if (const ForFronts<T>* source = for_fronts(a)) {
    Cholesky<T> factor = factored_in_fronts(*source);
    const TileMatrix<T> consumed = std::move(a);
    return factor;
  }
  return factor_in_place(std::move(a), triangle_of(a), std::bind_front(factored<T>, arithmetic));
}

template <Scalar T>
Cholesky<T> cholesky(const TileMatrix<T>& a, Arithmetic arithmetic) {
  if (const ForFronts<T>* source = for_fronts(a)) {
    Cholesky<T> factor = factored_in_fronts(*source);
    source->outlast(fronts_of(factor.factor())->tiles().storage().lineage());
    return factor;
  }
  return factor_a_copy(triangle_of(a), std::bind_front(factored<T>, arithmetic));
}

template <Scalar T>
Cholesky<T>::Cholesky(const Tiles<T>& factor, Future<Determinant> determinant)
    : Cholesky(as_matrix(factor), std::move(determinant)) {}

template <Scalar T>
Cholesky<T>::Cholesky(TileMatrix<T> factor, Future<Determinant> determinant)
    : Factorization<T>(std::move(factor), std::move(determinant),
                       [](const Tiles<T>& triangle, Orientation op, const Tiles<T>& b) {
                         solve_symmetric(as_adjoint<T>, op, b,
                                         [&] { substitute_twice(triangle.lower(), b); });
                       }) {}

template <Scalar T>
void Cholesky<T>::solve_adjoint_factor(TileMatrix<T>& b) const {
  if (const Fronts<T>* fronts = fronts_of(this->factor()))
    return solve_in_fronts(*fronts, std::nullopt, output(b));
  triangular_solve(Side::left,
                   this->factor().structure() == Structure::lower_triangular ? Op::adjoint : Op::none,
                   this->factor(), b);
}

#define TEGULA_INSTANTIATE(T)                                 \
  template class Cholesky<T>;                                 \
  template Cholesky<T> cholesky(TileMatrix<T>&&, Arithmetic); \
  template Cholesky<T> cholesky(const TileMatrix<T>&, Arithmetic);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
