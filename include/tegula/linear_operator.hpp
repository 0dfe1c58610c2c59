#pragma once

#include <functional>
#include <memory>

#include "tegula/ell_matrix.hpp"
#include "tegula/factorization.hpp"

namespace tegula {

namespace detail {
template <class T>
struct OperatorSource;
}  // namespace detail

/// A square matrix or a preconditioner, as an iterative method uses it. Copies share it.
template <DoubleScalar T>
class TEGULA_EXPORT LinearOperator {
 public:
  /// Is to leave the operator times x in y, which it gets as zeros. It may just submit that work.
  using Function = std::function<void(const TileMatrix<T>& x, TileMatrix<T>& y)>;

  /// The identity, of any size.
  LinearOperator() = default;
  /// The product with a square matrix. It shares that, and so sees later changes of its values.
  LinearOperator(const EllMatrix<T>& a);
  /// The solve with a factor, which must outlive it.
  LinearOperator(const Factorization<T>& factor);
  LinearOperator(const Factorization<T>&& factor) = delete;

  /// Your own Function, which is called on the thread that iterates.
  template <std::convertible_to<Function> Callable>
  LinearOperator(Callable function) : LinearOperator(calling(std::move(function))) {}

 private:
  friend struct detail::Internals;

  explicit LinearOperator(detail::OperatorSource<T> source);
  static LinearOperator calling(Function function);
  [[nodiscard]] const detail::OperatorSource<T>* storage() const { return source_.get(); }

  std::shared_ptr<const detail::OperatorSource<T>> source_;
};

// Preconditioners for a square matrix. Each waits, and throws NumericalFailure with the row if what it must
// invert is singular.

/// The inverse of a's diagonal, with its row's largest magnitude in place of a zero.
template <DoubleScalar T>
TEGULA_EXPORT LinearOperator<T> jacobi(const EllMatrix<T>& a);

/// The inverses of the blocks on a's diagonal that have this many rows, at most 255.
template <DoubleScalar T>
TEGULA_EXPORT LinearOperator<T> block_jacobi(const EllMatrix<T>& a, int rows = 32);

/// A polynomial in a, scaled by its diagonal, that is near its inverse if the eigenvalues are near the
/// positive axis. It takes `degree` products, at most 100. If that is even, it is positive definite wherever
/// a is.
template <DoubleScalar T>
TEGULA_EXPORT LinearOperator<T> chebyshev(const EllMatrix<T>& a, int degree = 4);

}  // namespace tegula
