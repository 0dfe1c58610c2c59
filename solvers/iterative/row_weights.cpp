#include "solvers/iterative/row_weights.hpp"

#include "codelets/checked/probes.hpp"

namespace tegula::detail {
namespace {

template <class T>
void raise_sizes(const Tiles<T>& y, const Tiles<T>& sizes, const Tiles<T>& reciprocals) {
  Flow flow(*y.context(), "norm");
  for (const TileIndex j : y.tile_columns()) {
    for (const TileIndex i : y.tile_rows())
      flow.submit(RaiseSizes<T>{}, y(i, j), sizes(i, j), reciprocals(i, j));
  }
}

}  // namespace

template <class T>
std::optional<RowWeights<T>> row_weights(const OperatorSource<T>& a, const Operator<T>& multiply,
                                         Sweep<T>& sweep, const Tiles<T>& like) {
  constexpr int random_products = 4;
  // Chance alone spreads the estimates of a million rows over a factor of a hundred.
  constexpr double widest_tame_ratio = 1e4;
  constexpr double largest_safe_to_square = 1e100;
  if (a.has_even_rows) return std::nullopt;
  const Tiles<T> y = a.largest_in_rows ? a.largest_in_rows() : like.alike();
  const Tiles<T> sizes = y.alike();
  const Tiles<T> weights = y.alike();
  if (a.largest_in_rows) raise_sizes(y, sizes, weights);
  for (int k = 1; !a.largest_in_rows && k <= random_products; ++k) {
    multiply(random_like(like, k), y);
    sweep.submit();
    raise_sizes(y, sizes, weights);
  }

  const Tiles<T> of_sizes = scalars_for(y);
  const Tiles<T> of_weights = scalars_for(y);
  Sweep<T> own(Fusion::of_operations);
  own.largest(sizes, of_sizes);
  own.largest(weights, of_weights);
  own.submit();
  const double size = std::ranges::max(values_of(of_sizes));
  const double weight = std::ranges::max(values_of(of_weights));
  const bool are_wild = size * weight > widest_tame_ratio || std::max(size, weight) > largest_safe_to_square;
  if (!are_wild && size * weight <= 1 + 4 * std::numeric_limits<double>::epsilon()) return std::nullopt;
  return RowWeights<T>{weights, are_wild};
}

#define TEGULA_INSTANTIATE(T)                                                                                \
  template std::optional<RowWeights<T>> row_weights(const OperatorSource<T>&, const Operator<T>&, Sweep<T>&, \
                                                    const Tiles<T>&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
