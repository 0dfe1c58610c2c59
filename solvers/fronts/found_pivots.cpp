#include "solvers/fronts/found_pivots.hpp"

#include <fmt/format.h>

#include <numbers>

namespace tegula::detail {

// The product keeps its exponent apart, so that it takes one logarithm.
template <class T>
FoundPivots<T>::FoundPivots(std::vector<PivotRow<T>> all, const FrontTree& tree, Pivoting pivoting)
    : rows(std::move(all)) {
  using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;
  const auto size_of = [](Wide value) { return std::abs(std::real(value)) + std::abs(std::imag(value)); };
  Wide of_inverses = 1;
  Index exponent = 0;
  const auto bring_near_one = [&](Wide& value) {
    if (size_of(value) > 1e-100 && size_of(value) < 1e100) return;
    const int gained = std::ilogb(size_of(value));
    value = value * std::ldexp(1.0, -gained / 2) * std::ldexp(1.0, gained / 2 - gained);
    exponent += gained;
  };
  for (auto row = tree.order.begin(); row != tree.order.end(); ++row) {
    const PivotRow<T>& first = rows[*row];
    const bool is_pair = first[PivotColumn::rows] == T{2};
    Wide inverse = first[PivotColumn::own];
    if (is_pair) {
      const PivotRow<T>& second = rows[*++row];
      inverse = inverse * Wide(second[PivotColumn::own]) -
                Wide(first[PivotColumn::beside]) * Wide(second[PivotColumn::beside]);
    }
    if (!(size_of(inverse) > 0 && size_of(inverse) < HUGE_VAL))
      throw NumericalFailure(
          pivoting == Pivoting::none
              ? fmt::format("without pivoting, the pivot of row {} is zero or not finite", *row + 1)
              : fmt::format("the factor overflows from column {} on", *row + 1));
    if (first[PivotColumn::change] != T{}) replaced.push_back(*row);
    const int if_definite = std::real(first[PivotColumn::own]) > 0 ? 1 : 0;
    positive += !is_pair ? if_definite : std::real(inverse) < 0 ? 1 : 2 * if_definite;
    bring_near_one(inverse);
    bring_near_one(of_inverses *= inverse);
  }
  determinant = {
      static_cast<double>(-std::log(std::abs(of_inverses)) - exponent * std::numbers::ln2_v<long double>),
      conjugate(of_inverses) / std::abs(of_inverses)};
}

#define TEGULA_INSTANTIATE(T) template struct FoundPivots<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
