#pragma once

#include <memory>
#include <vector>

#include "tegula/equilibration.hpp"
#include "tegula/factorization.hpp"

namespace tegula {

/// P A = L U, with L's unit diagonal left out. With pivoting, it goes on past a zero pivot, and only what a
/// solve gives throws Singular. Without, a zero pivot is a NumericalFailure, and a small one costs accuracy
/// unnoticed.
template <Scalar T>
class TEGULA_EXPORT Lu : public Factorization<T> {
 public:
  /// Waits, and gives LAPACK's ipiv: step k exchanged rows k and ipiv[k − 1], all counted from 1. Throws
  /// InvalidInput for a reordered matrix.
  [[nodiscard]] std::vector<Index> pivots() const;
  /// Waits, and gives the first column whose pivot is zero, counted from 0.
  [[nodiscard]] std::optional<Index> zero_pivot() const { return this->determinant().get().zero_pivot; }

 private:
  friend struct detail::Internals;
  Lu(TileMatrix<T> factor, Future<detail::Determinant> determinant,
     typename Factorization<T>::Substitution substitution, std::shared_ptr<const detail::LuParts> parts);
};

/// Submits the factorization of a matrix of any structure: in its own tiles if it is general, writable and
/// needs no more of them, and otherwise in new ones. Throws InvalidInput if it is not square, unless it is
/// dense and has pivoting.
template <Scalar T>
TEGULA_EXPORT Lu<T> lu(TileMatrix<T>&& a, Pivoting pivoting = Pivoting::partial);
/// The same, always in new tiles.
template <Scalar T>
TEGULA_EXPORT Lu<T> lu(const TileMatrix<T>& a, Pivoting pivoting = Pivoting::partial);
/// Submits that of R A C, in new tiles. Solves and the determinant are still those of A, which must be
/// square. Throws InvalidInput unless each row and column has a positive weight in the range of T.
template <Scalar T>
TEGULA_EXPORT Lu<T> lu(const TileMatrix<T>& a, const Equilibration& weights,
                       Pivoting pivoting = Pivoting::partial);

}  // namespace tegula
