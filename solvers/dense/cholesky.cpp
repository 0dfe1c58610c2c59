#include "tegula/cholesky.hpp"

#include "core/tasks/pending.hpp"
#include "solvers/dense/cholesky_steps.hpp"
#include "solvers/dense/factor_tiles.hpp"
#include "solvers/operations/arguments.hpp"
#include "solvers/operations/substitution.hpp"
#include "tegula/triangular.hpp"

namespace tegula {

using namespace detail;

namespace {

template <class T>
Cholesky<T> factored(const Tiles<T>& a) {
  return Internals::make<Cholesky<T>>(a, factor_lower(a.lower()));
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
Cholesky<T>::Cholesky(const Tiles<T>& factor, Future<Determinant> determinant)
    : Factorization<T>(as_matrix(factor), std::move(determinant),
                       [](const Tiles<T>& triangle, Orientation op, const Tiles<T>& b) {
                         solve_symmetric(as_adjoint<T>, op, b,
                                         [&] { substitute_twice(triangle.lower(), b); });
                       }) {}

template <Scalar T>
void Cholesky<T>::solve_adjoint_factor(TileMatrix<T>& b) const {
  triangular_solve(Side::left,
                   this->factor().structure() == Structure::lower_triangular ? Op::adjoint : Op::none,
                   this->factor(), b);
}

#define TEGULA_INSTANTIATE(T)                     \
  template class Cholesky<T>;                     \
  template Cholesky<T> cholesky(TileMatrix<T>&&); \
  template Cholesky<T> cholesky(const TileMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
