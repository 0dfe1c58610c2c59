#include "tegula/linear_operator.hpp"

#include "solvers/iterative/operator_source.hpp"
#include "solvers/operations/arguments.hpp"
#include "solvers/operations/matrix_product.hpp"
#include "tegula/arithmetic.hpp"
#include "tegula/ell_matrix.hpp"
#include "tiles/ell/ell_storage.hpp"

namespace tegula {

using namespace detail;

template <DoubleScalar T>
LinearOperator<T>::LinearOperator(OperatorSource<T> source)
    : source_(std::make_shared<const OperatorSource<T>>(std::move(source))) {}

template <DoubleScalar T>
LinearOperator<T>::LinearOperator(const EllMatrix<T>& a) {
  require_square(a.rows(), a.columns());
  const auto bind = [storage = Internals::storage(a)](const Tiles<T>& /*like*/, const auto& sweep) {
    return [=](const Tiles<T>& x, const Tiles<T>& y) {
      sweep->submit();
      submit_multiply<T>(1, *storage, x, 0, y);
    };
  };
  *this = LinearOperator(
      OperatorSource<T>{bind, a.rows(), Internals::storage(a)->blocks(),
                        [storage = Internals::storage(a)] { return largest_in_rows(*storage); }});
}

template <DoubleScalar T>
LinearOperator<T>::LinearOperator(const Factorization<T>& factor) {
  const auto bind = [&factor](const Tiles<T>& /*like*/, const auto& sweep) {
    return [&factor, sweep](const Tiles<T>& x, const Tiles<T>& y) {
      sweep->combine({1}, x, {0}, y);
      sweep->submit();
      TileMatrix<T> sides = as_matrix(y);
      factor.solve(sides);
    };
  };
  *this = LinearOperator(OperatorSource<T>{bind, factor.factor().rows()});
}

template <DoubleScalar T>
LinearOperator<T> LinearOperator<T>::calling(Function function) {
  if (!function) throw InvalidInput("the operator's function is empty");
  const auto bind = [function = std::move(function)](const Tiles<T>& /*like*/, const auto& sweep) {
    return [&function, sweep](const Tiles<T>& x, const Tiles<T>& y) {
      sweep->combine({0}, x, {0}, y);
      sweep->submit();
      TileMatrix<T> result = as_matrix(y);
      function(as_matrix(x), result);
      if (input(result).is_same(y)) return;
      // The function put a matrix of its own in y's place.
      TileMatrix<T> sum = as_matrix(y);
      add(result, sum);
    };
  };
  return LinearOperator(OperatorSource<T>{bind});
}

#define TEGULA_INSTANTIATE(T) template class LinearOperator<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
