#pragma once

/// \file
/// Operators and preconditioners for iterate().

#include <functional>
#include <memory>

#include "tegula/ell_matrix.hpp"
#include "tegula/factorization.hpp"

namespace tegula {

namespace detail {
template <class T>
struct OperatorSource;
}  // namespace detail

/// A square matrix or a preconditioner for iterate(). An EllMatrix, a Factorization and your own function
/// each convert to one. Copies share the operator.
template <DoubleScalar T>
class TEGULA_EXPORT LinearOperator {
 public:
  /// Your own operator: it leaves its product with `x` in `y`, which it gets as zeros. It may just submit
  /// that work.
  using Function = std::function<void(const TileMatrix<T>& x, TileMatrix<T>& y)>;

  /// The identity, of any size. As a preconditioner it stands for none.
  LinearOperator() = default;
  /// The product with a square sparse matrix. The operator shares the matrix, and so sees later changes of
  /// its values.
  LinearOperator(const EllMatrix<T>& a);
  /// The solve with a factor, which must outlive the operator.
  LinearOperator(const Factorization<T>& factor);
  /// A temporary factor is refused, since it would not outlive the operator.
  LinearOperator(const Factorization<T>&& factor) = delete;

  /// Your own #Function, which is called on the thread that iterates. If it stands for the matrix, it is also
  /// applied to four random vectors, to find the sizes of the rows.
  template <std::convertible_to<Function> Callable>
  LinearOperator(Callable function) : LinearOperator(calling(std::move(function))) {}

 private:
  friend struct detail::Internals;

  explicit LinearOperator(detail::OperatorSource<T> source);
  static LinearOperator calling(Function function);
  [[nodiscard]] const detail::OperatorSource<T>* storage() const { return source_.get(); }

  std::shared_ptr<const detail::OperatorSource<T>> source_;
};

/// Waits, and gives the Jacobi preconditioner of a square matrix: the inverse of its diagonal. A zero there
/// is replaced by the largest magnitude in its row. Throws NumericalFailure, with the row, if that cannot be
/// inverted either.
template <DoubleScalar T>
TEGULA_EXPORT LinearOperator<T> jacobi(const EllMatrix<T>& a);

/// Waits, and gives the block Jacobi preconditioner of a square matrix: the inverses of its diagonal blocks.
/// A block has `rows` rows, at most 255. Throws NumericalFailure, with the row, if a block is singular.
template <DoubleScalar T>
TEGULA_EXPORT LinearOperator<T> block_jacobi(const EllMatrix<T>& a, int rows = 32);

/// Waits, and gives a polynomial preconditioner for a square matrix whose eigenvalues are near the positive
/// axis. The polynomial is in `a` scaled by its diagonal, and takes `degree` products, at most 100. An even
/// degree keeps it positive definite if `a` is, as CG needs. Throws NumericalFailure as jacobi() does.
template <DoubleScalar T>
TEGULA_EXPORT LinearOperator<T> chebyshev(const EllMatrix<T>& a, int degree = 4);

}  // namespace tegula
