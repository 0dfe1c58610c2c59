#pragma once

#include "tegula/factorization.hpp"

namespace tegula {

/// A = L D Lᴴ or A = L D Lᵀ without pivoting, with D in place of L's unit diagonal; Uᴴ D U if A was
/// hermitian_upper. A zero pivot is a NumericalFailure. A small one costs accuracy unnoticed, so refine the
/// answers.
template <Scalar T>
class Ldl : public Factorization<T> {
 private:
  friend struct detail::Internals;
  Ldl(const detail::Tiles<T>& factor, Future<detail::Determinant> determinant, Op symmetry);
};

/// Takes its matrix as `cholesky` does. `symmetry` is what leaves A as it is: Op::adjoint, or Op::transpose
/// for a complex symmetric matrix, whose structure is general.
template <Scalar T>
Ldl<T> ldl(TileMatrix<T>&& a, Op symmetry = Op::adjoint);
template <Scalar T>
Ldl<T> ldl(const TileMatrix<T>& a, Op symmetry = Op::adjoint);

}  // namespace tegula
