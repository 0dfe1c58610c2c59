#pragma once

#include <type_traits>

#include "tegula/kernel_matrix.hpp"

namespace tegula {

namespace detail {
template <class T>
class H2Product;
}  // namespace detail

/// A kernel matrix, compressed so that a product takes time and memory in proportion to its rows. Copies
/// share it.
template <DoubleScalar T>
class TEGULA_EXPORT H2Matrix {
 public:
  /// Waits until it is built. `tolerance` bounds the relative error of its product with a random vector,
  /// which it checks in all rows. Throws NumericalFailure if it cannot get there.
  H2Matrix(const KernelMatrix<T>& a, double tolerance);

  [[nodiscard]] Index rows() const;
  /// Over all ranks.
  [[nodiscard]] Index bytes() const;

 private:
  friend struct detail::Internals;
  [[nodiscard]] const detail::H2Product<T>& storage() const;

  std::shared_ptr<const detail::H2Product<T>> product_;
};

/// Submits y = alpha a x + beta y. With beta = 0 the old entries of y do not matter.
template <DoubleScalar T>
TEGULA_EXPORT void multiply(std::type_identity_t<T> alpha, const H2Matrix<T>& a, const TileMatrix<T>& x,
                            std::type_identity_t<T> beta, TileMatrix<T>& y);

}  // namespace tegula
