#pragma once

/// \file
/// Fast products with a kernel matrix.

#include <type_traits>

#include "tegula/kernel_matrix.hpp"

namespace tegula {

namespace detail {
template <class T>
class H2Product;
}  // namespace detail

/// A kernel matrix in H² form, whose product with a vector takes time and memory in proportion to its rows.
/// Copies share the data.
template <DoubleScalar T>
class TEGULA_EXPORT H2Matrix {
 public:
  /// Compresses `a`, and waits. The product with a random vector then has a relative error of at most
  /// `tolerance`, which is checked in all rows. Throws NumericalFailure if that cannot be reached.
  H2Matrix(const KernelMatrix<T>& a, double tolerance);

  /// The number of rows, which is that of the points.
  [[nodiscard]] Index rows() const;
  /// The memory that it takes, over all ranks.
  [[nodiscard]] Index bytes() const;

 private:
  friend struct detail::Internals;
  [[nodiscard]] const detail::H2Product<T>& storage() const;

  std::shared_ptr<const detail::H2Product<T>> product_;
};

/// Submits y = alpha a x + beta y for a compressed kernel matrix. With beta = 0 the old entries of `y` do not
/// matter.
template <DoubleScalar T>
TEGULA_EXPORT void multiply(std::type_identity_t<T> alpha, const H2Matrix<T>& a, const TileMatrix<T>& x,
                            std::type_identity_t<T> beta, TileMatrix<T>& y);

}  // namespace tegula
