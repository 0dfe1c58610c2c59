#include "tegula/factorization.hpp"

#include "core/tasks/pending.hpp"
#include "solvers/fronts/multifrontal.hpp"
#include "solvers/fronts/unpivoted_form.hpp"
#include "solvers/operations/arguments.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula {

using namespace detail;

template <Scalar T>
Factorization<T>::Factorization(TileMatrix<T> factor, Future<Determinant> determinant,
                                Substitution substitution, std::shared_ptr<const LuParts> lu_parts)
    : factor_(std::move(factor)),
      determinant_(std::move(determinant)),
      substitution_(std::move(substitution)),
      lu_parts_(std::move(lu_parts)) {}

template <Scalar T>
void Factorization<T>::solve(TileMatrix<T>& b, Op op) const {
  require_square(factor_.rows(), factor_.columns());
  if (const auto* form = dynamic_cast<const UnpivotedFronts<T>*>(&form_of(factor_)))
    return form->solve(orientation_of<T>(op), output(b));
  if (const Fronts<T>* fronts = fronts_of(factor_))
    return solve_in_fronts(*fronts, orientation_of<T>(op), output(b));
  const Tiles<T> factor = input(factor_);
  const Tiles<T> sides = output(b, factor);
  update_beside(factor, cuts_for_solve(factor, sides), sides,
                [&](const Tiles<T>& x) { substitution_(factor, orientation_of<T>(op), x); });
}

template <Scalar T>
Future<double> Factorization<T>::log_determinant() const {
  require_square(factor_.rows(), factor_.columns());
  return mapped(determinant_, [](const Determinant& determinant) { return determinant.logarithm; });
}

template <Scalar T>
Future<Arithmetic> Factorization<T>::arithmetic() const {
  return mapped(determinant_, [](const Determinant& determinant) { return determinant.arithmetic; });
}

template <Scalar T>
Future<T> Factorization<T>::sign() const {
  require_square(factor_.rows(), factor_.columns());
  return mapped(determinant_, [](const Determinant& determinant) {
    if constexpr (is_complex<T>) {
      return static_cast<T>(determinant.sign);
    } else {
      return static_cast<T>(determinant.sign.real());
    }
  });
}

#define TEGULA_INSTANTIATE(T) template class Factorization<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
