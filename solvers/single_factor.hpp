#pragma once

#include <optional>

#include "tegula/core/future.hpp"
#include "tegula/tiles/tiles.hpp"

namespace tegula::detail {

/// D, the square roots of a Hermitian matrix's diagonal, and D⁻¹, each as a column.
template <class T>
struct Scaling {
  explicit Scaling(const Tiles<T>& lower);

  Tiles<T> roots;
  Tiles<T> inverse_roots;
};

enum class Updates { single, rough };

/// The Cholesky factor of D⁻¹ A D⁻¹ + shift I in single precision, which holds it whatever A's magnitude is.
template <class T>
class SingleFactor {
 public:
  /// With rough updates, it waits until it has seen how the first tile's pivots fall.
  SingleFactor(const Tiles<T>& lower, const Scaling<T>& scaling, Updates updates, double shift = 0);

  /// Waits, and gives the row of the first bad pivot, in the user's numbering. That says nothing of A.
  [[nodiscard]] std::optional<Index> bad_pivot();
  /// Submits z = A⁻¹ r, roughly. D⁻¹ r must be in the range of single precision.
  void apply(const Tiles<T>& r, const Tiles<T>& z);

 private:
  Tiles<T> weights_;
  Tiles<Single<T>> l_;
  Future<double> factored_;
  std::optional<Tiles<Single<T>>> sides_;
};

}  // namespace tegula::detail
