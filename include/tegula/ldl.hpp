#pragma once

#include "tegula/factorization.hpp"

namespace tegula {

/// A = L D Lᴴ or A = L D Lᵀ without pivoting, with D in place of L's unit diagonal; Uᴴ D U if A was
/// hermitian_upper. A zero pivot is a NumericalFailure. A small one costs accuracy unnoticed, so refine the
/// answers.
template <Scalar T>
class TEGULA_EXPORT Ldl : public Factorization<T> {
 private:
  friend struct detail::Internals;
  Ldl(TileMatrix<T> factor, Future<detail::Determinant> determinant, Op symmetry);
};

/// Submits the factorization, and takes its matrix as `cholesky` does. `symmetry` is what leaves A as it is:
/// Op::adjoint, or Op::transpose for a complex symmetric matrix, whose structure must be general. Throws
/// InvalidInput for Op::none.
template <Scalar T>
TEGULA_EXPORT Ldl<T> ldl(TileMatrix<T>&& a, Op symmetry = Op::adjoint);
/// The same, always in new tiles.
template <Scalar T>
TEGULA_EXPORT Ldl<T> ldl(const TileMatrix<T>& a, Op symmetry = Op::adjoint);

}  // namespace tegula
