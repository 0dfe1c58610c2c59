#include "solvers/operations/weight_tiles.hpp"

#include <fmt/format.h>

#include "codelets/precision/conversion.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

// A weight, or its reciprocal, for each row of a.
template <class T>
Tiles<T> column_of_weights(const Tiles<T>& a, const std::vector<double>& weights, bool reciprocal) {
  const Partition& rows = a.rows();
  if (std::ssize(weights) != rows.entries())
    throw InvalidInput(
        fmt::format("there are {} weights for {} rows or columns", weights.size(), rows.entries()));
  std::vector<T> values;
  for (Index place = 0; place < rows.entries(); ++place) {
    const double weight = weights[rows.users(place)];
    if (!(weight >= std::numeric_limits<Real<T>>::min() && weight <= std::numeric_limits<Real<T>>::max()))
      throw InvalidInput(fmt::format("weight {} is {}, but must be positive and in the matrix's range",
                                     rows.users(place) + 1, weight));
    values.push_back(static_cast<Real<T>>(reciprocal ? 1 / weight : weight));
  }
  return column_beside_diagonal<T>(a, std::move(values));
}

}  // namespace

template <class T>
WeightTiles<T>::WeightTiles(const Tiles<T>& a, const Equilibration& weights)
    : rows(column_of_weights(a, weights.rows, false)),
      columns(column_of_weights(a.transpose(), weights.columns, false)),
      inverse_rows(column_of_weights(a, weights.rows, true)),
      inverse_columns(column_of_weights(a.transpose(), weights.columns, true)) {}

template <class T>
WeightTiles<T>::WeightTiles(const Tiles<T>& lower) requires DoubleScalar<T>
    : rows(column_beside_diagonal<T>(lower)),
      columns(rows),
      inverse_rows(column_beside_diagonal<T>(lower)),
      inverse_columns(inverse_rows) {
  Flow flow(*lower.context(), "scaling");
  for (const TileIndex k : lower.tile_columns()) {
    flow.submit(diagonal_roots<T>, lower(k, k), inverse_rows(k, {}), rows(k, {}));
    flow.release(lower(k, k));
  }
}

template <class T>
void weigh_rows(const Tiles<T>& weights, const Tiles<T>& b) {
  Flow flow(*b.context(), "scaling");
  for (const TileIndex j : b.tile_columns()) {
    for (const TileIndex i : b.tile_rows()) flow.submit(weigh<T>, weights(i, {}), b(i, j));
  }
}

#define TEGULA_INSTANTIATE(T)     \
  template struct WeightTiles<T>; \
  template void weigh_rows(const Tiles<T>&, const Tiles<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
