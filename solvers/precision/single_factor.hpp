#pragma once

#include <optional>

#include "solvers/dense/lu_elimination.hpp"
#include "solvers/operations/weight_tiles.hpp"

namespace tegula::detail {

/// Whether a matrix is taken to be positive definite, and so has a Cholesky factor, or gets LU with pivoting.
enum class Definite { no, yes };

/// All of a square matrix, or the lower triangle of a definite one.
template <class T>
Tiles<T> part_to_factor(const TileMatrix<T>& a, Definite definite);

/// A definite matrix is scaled to a unit diagonal, and any other is equilibrated.
template <class T>
WeightTiles<T> weights_for(const Tiles<T>& a, Definite definite);

/// Waits, and gives the weights in the user's numbering.
template <class T>
Equilibration weights_in(const WeightTiles<T>& scaling);

/// Such a factor as the next, which has been made already.
template <class T>
struct GivenSingleFactor {
  std::shared_ptr<const Factorization<Single<T>>> factor;
  Equilibration scaling;
};

/// The factor of R A C + shift I in single precision, which holds it whatever A's magnitude is. LU takes no
/// shift.
template <class T>
class SingleFactor {
 public:
  /// With half-precision updates, Cholesky waits until it has seen how the first tile's pivots fall.
  SingleFactor(const Tiles<T>& a, Definite definite, const WeightTiles<T>& scaling, Updates updates,
               double shift = 0);
  SingleFactor(const Tiles<T>& a, const GivenSingleFactor<T>& given)
      : scaling_(a, given.scaling), factor_(given.factor) {}

  /// Waits.
  [[nodiscard]] GivenSingleFactor<T> parts() const;

  /// Waits. A bad pivot says nothing of A.
  [[nodiscard]] bool has_bad_pivot() const;
  /// Submits z = op(A)⁻¹ r, approximately. The weighted r must be in the range of single precision. A bad
  /// pivot is a NumericalFailure for whoever waits for z.
  void apply(const Tiles<T>& r, const Tiles<T>& z, Op op);

 private:
  WeightTiles<T> scaling_;
  std::shared_ptr<const Factorization<Single<T>>> factor_;
  std::optional<Tiles<Single<T>>> sides_;
};

}  // namespace tegula::detail
