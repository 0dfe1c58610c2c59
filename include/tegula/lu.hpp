#pragma once

/// \file
/// The LU factorization of a tile matrix.

#include <memory>
#include <vector>

#include "tegula/equilibration.hpp"
#include "tegula/factorization.hpp"

namespace tegula {

/// The factor that lu() gives: P A = L U. A dense one is stored as LAPACK's getrf leaves it. In a band or
/// sparse one, rows are not exchanged in earlier columns of tiles. If A is not square, only factor() and the
/// pivots are available.
///
/// With pivoting, the factorization goes on past a zero pivot. The determinant's sign is then 0, and a wait
/// for the result of a solve throws Singular. Without pivoting, a zero pivot makes a wait throw
/// NumericalFailure, and a small one costs accuracy unnoticed. Rounding can also leave a singular matrix with
/// no zero pivot. refine() detects both.
template <Scalar T>
class TEGULA_EXPORT Lu : public Factorization<T> {
 public:
  /// Waits, and gives the row exchanges as LAPACK's `ipiv`. Step k exchanged rows k and `ipiv[k - 1]`, all
  /// counted from 1. Throws InvalidInput for a reordered matrix.
  [[nodiscard]] std::vector<Index> pivots() const;
  /// Waits, and gives the first column whose pivot is zero, counted from 0, if there is one.
  [[nodiscard]] std::optional<Index> zero_pivot() const { return this->determinant().get().zero_pivot; }

 private:
  friend struct detail::Internals;
  Lu(TileMatrix<T> factor, Future<detail::Determinant> determinant,
     typename Factorization<T>::Substitution substitution, std::shared_ptr<const detail::LuParts> parts);
};

/// Submits the LU factorization of a matrix of any structure. It overwrites the matrix's own tiles if that is
/// general and writable and needs no more tiles, and otherwise takes new ones. Throws InvalidInput if `a` is
/// not square, unless it is dense and there is pivoting.
///
/// On several ranks, a panel and its row exchanges each gather a column of tiles on one rank. A Layout::grid
/// of `{1, ranks}` saves those messages.
template <Scalar T>
TEGULA_EXPORT Lu<T> lu(TileMatrix<T>&& a, Pivoting pivoting = Pivoting::partial);

/// Submits the LU factorization in new tiles, so that `a` stays as it is. Throws InvalidInput if `a` is not
/// square, unless it is dense and there is pivoting.
template <Scalar T>
TEGULA_EXPORT Lu<T> lu(const TileMatrix<T>& a, Pivoting pivoting = Pivoting::partial);

/// Submits the LU factorization of the scaled matrix R A C in new tiles, with weights such as equilibration()
/// gives. Solves and the determinant are still those of A, which must be square. Throws InvalidInput unless
/// each row and column has a positive weight in the range of T.
template <Scalar T>
TEGULA_EXPORT Lu<T> lu(const TileMatrix<T>& a, const Equilibration& weights,
                       Pivoting pivoting = Pivoting::partial);

}  // namespace tegula
