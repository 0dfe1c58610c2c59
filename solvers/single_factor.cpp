#include "tegula/solvers/single_factor.hpp"

#include "tegula/codelets/conversion.hpp"
#include "tegula/solvers/elimination.hpp"
#include "tegula/solvers/substitution.hpp"
#include "tegula/solvers/vectors.hpp"

namespace tegula::detail {
namespace {

template <class T>
Tiles<T> column_beside_diagonal(const Tiles<T>& a) {
  const Distribution owner = a.storage().geometry().owner;
  return Tiles<T>::zeros(a.context(), {a.rows(), Partition::uniform(1, 1),
                                       Pattern::dense(a.rows().count(), 1), [owner](TilePosition tile) {
                                         return owner({tile.row, tile.row});
                                       }});
}

template <class T>
ColumnFiller converting(const Tiles<T>& a, const Tiles<T>& weights, double shift,
                        const Tiles<Single<T>>& to) {
  return [&a, &weights, shift, &to](Flow& flow, TileIndex j) {
    for (const TileIndex i : to.column(j)) {
      flow.submit(convert<T>, weights(i, {}), a(i, j), weights(j, {}),
                  i == j ? std::optional(shift) : std::nullopt, to(i, j));
      flow.release(a(i, j));
    }
  };
}

// In a covariance matrix the first columns account for most of all entries, which shows in how fast the
// pivots fall. Their rounding errors would swamp the little that they leave, so they are not to be rough.
template <class T>
TileIndex first_rough_column(const Tiles<T>& a, const Tiles<T>& weights, double shift) {
  constexpr double least_typical_pivot = 1.0 / 3;
  if (a.rows().count() < 2) return {};
  const int size = a.rows().size({});
  const Partition whole = Partition::uniform(size, size);
  const auto corner =
      Tiles<Single<T>>::zeros(a.context(), {whole, whole, Pattern::dense(1, 1), all_on(a({}, {}).owner())},
                              Structure::lower_triangular);
  try {
    const double logarithms = factor_lower(corner, std::nullopt, converting(a, weights, shift, corner)).get();
    return TileIndex{logarithms < size * std::log(least_typical_pivot) ? 1 : 0};
  } catch (const NotPositiveDefinite&) {
    // The whole will fail there too, and name the row.
    return {};
  }
}

}  // namespace

template <class T>
Scaling<T>::Scaling(const Tiles<T>& lower)
    : roots(column_beside_diagonal(lower)), inverse_roots(column_beside_diagonal(lower)) {
  Flow flow(*lower.context(), "scaling");
  for (const TileIndex k : lower.tile_columns()) {
    flow.submit(diagonal_roots<T>, lower(k, k), roots(k, {}), inverse_roots(k, {}));
    flow.release(lower(k, k));
  }
}

template <class T>
SingleFactor<T>::SingleFactor(const Tiles<T>& lower, const Scaling<T>& scaling, Updates updates, double shift)
    : weights_(scaling.inverse_roots),
      l_(lower.template stored_as_seen<Single<T>>().as(Structure::lower_triangular)),
      factored_(factor_lower(l_,
                             updates == Updates::rough
                                 ? std::optional(first_rough_column(lower, weights_, shift))
                                 : std::nullopt,
                             converting(lower, weights_, shift, l_))) {}

template <class T>
std::optional<Index> SingleFactor<T>::bad_pivot() {
  try {
    static_cast<void>(factored_.get());
    return std::nullopt;
  } catch (const NotPositiveDefinite& failure) {
    return failure.row();
  }
}

template <class T>
void SingleFactor<T>::apply(const Tiles<T>& r, const Tiles<T>& z) {
  if (!sides_ || sides_->columns() != r.columns()) sides_ = r.template alike<Single<T>>();
  combine<T>({1}, r, {0}, *sides_, &weights_);
  substitute_twice(l_, *sides_);
  combine<T>({1}, *sides_, {0}, z, &weights_);
}

#define TEGULA_INSTANTIATE(T) \
  template struct Scaling<T>; \
  template class SingleFactor<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
