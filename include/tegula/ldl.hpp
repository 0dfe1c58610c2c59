#pragma once

/// \file
/// The LDL factorization of a tile matrix, without pivoting.

#include "tegula/factorization.hpp"

namespace tegula {

/// The factor that ldl() gives: A = L D Lᴴ or A = L D Lᵀ, or Uᴴ D U for Structure::hermitian_upper. D is
/// stored in place of the unit diagonal.
///
/// There is no pivoting. A zero pivot makes a wait throw NumericalFailure. A small pivot costs accuracy
/// unnoticed, so check answers with refine().
template <Scalar T>
class TEGULA_EXPORT Ldl : public Factorization<T> {
 private:
  friend struct detail::Internals;
  Ldl(TileMatrix<T> factor, Future<detail::Determinant> determinant, Op symmetry);
};

/// Submits the LDL factorization of a Hermitian or complex symmetric matrix, without pivoting, in the
/// matrix's own tiles. A read-only matrix is loaded into new tiles instead. Of a general matrix only the
/// lower triangle is read.
///
/// `symmetry` is Op::adjoint for a Hermitian matrix, and Op::transpose for a complex symmetric one, whose
/// structure must be general. Throws InvalidInput for Op::none, and if `a` is triangular or not square.
template <Scalar T>
TEGULA_EXPORT Ldl<T> ldl(TileMatrix<T>&& a, Op symmetry = Op::adjoint);

/// Submits the LDL factorization in new tiles, so that `a` stays as it is. The arguments are those of the
/// other overload.
template <Scalar T>
TEGULA_EXPORT Ldl<T> ldl(const TileMatrix<T>& a, Op symmetry = Op::adjoint);

}  // namespace tegula
