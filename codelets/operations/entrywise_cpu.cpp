#include <cmath>
#include <numbers>

#include "codelets/blas/blas.hpp"

namespace tegula::detail {
namespace {

template <class T>
T unfolded(const Block<const T>& a, Unfolding unfolding, Index i, Index j) {
  if (unfolding.whole) return a.orientation(a(i, j));
  if (i == j && unfolding.hermitian) return std::real(a(i, i));
  if (unfolding.stored == Triangle::lower ? i >= j : i <= j) return a.orientation(a(i, j));
  return unfolding.hermitian ? conjugate(a.orientation(a(j, i))) : T{};
}

// Visits the entries as they are seen, in the order in which they are stored.
template <class T>
void for_each_entry(const Block<T>& a, const auto& visit) {
  for (Index column = 0; column < a.stored_columns; ++column) {
    for (Index row = 0; row < a.stored_rows; ++row) {
      const auto [i, j] = a.orientation(row, column);
      visit(i, j);
    }
  }
}

}  // namespace

template <class Device, class T>
void Entrywise<Device, T>::add(Device& /*device*/, T alpha, Input a, Unfolding unfolding, T beta,
                               Block<T> b) {
  static_assert(std::is_same_v<Device, Cpu>);
  for_each_entry(b, [&](Index i, Index j) {
    T sum = alpha == T{} ? T{} : unfolded(a, unfolding, i, j);
    if (alpha != T{1}) sum *= alpha;
    if (beta != T{}) sum += beta * b.orientation(b(i, j));
    b(i, j) = b.orientation(sum);
  });
}

template <class Device, class T>
void Entrywise<Device, T>::divide(Device& /*device*/, Input d, Block<T> b) {
  for_each_entry(b, [&](Index i, Index j) { b(i, j) /= b.orientation(d.orientation(d(i, i))); });
}

template <class Device, class T>
void Entrywise<Device, T>::check_pivots(Device& /*device*/, Input a, const double* swaps, Pivots* pivots) {
  *pivots = {};
  for (int i = std::min(a.rows(), a.columns()) - 1; i >= 0; --i) {
    const std::complex<double> pivot{a.orientation(a(i, i))};
    const double logarithm = std::log(std::abs(pivot));
    if (!std::isfinite(logarithm)) pivots->first_bad = i + 1;
    pivots->sum_of_logarithms += logarithm;
    pivots->half_turns += std::arg(pivot) / std::numbers::pi + (swaps != nullptr && swaps[i] != i ? 1 : 0);
  }
}

template <class Device, class T>
void Entrywise<Device, T>::row_norms(Device& /*device*/, Join join, Input a, BothWays<Input> weights,
                                     double* norms) {
  const auto join_all = [&](const auto& size) {
    for_each_entry(a, [&](Index i, Index j) { norms[i] = joined(join, norms[i], size(i, j)); });
  };
  if (weights.down.size() == 0) return join_all([&](Index i, Index j) { return std::abs(a(i, j)); });
  // A complex entry's magnitude may overflow without its weights.
  join_all([&](Index i, Index j) {
    return std::abs(std::real(weights.down.data[i]) * a(i, j) * std::real(weights.across.data[j]));
  });
}

template <class Device, class T>
void Entrywise<Device, T>::row_and_column_sums(Device& /*device*/, Input a, BothWays<Block<double>> sums) {
  for_each_entry(a, [&](Index i, Index j) {
    const double magnitude = std::abs(a(i, j));
    sums.down.data[i] += magnitude;
    sums.across.data[j] += magnitude;
  });
}

#define TEGULA_INSTANTIATE(T) template struct Entrywise<Cpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
