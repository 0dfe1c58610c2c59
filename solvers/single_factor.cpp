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

// Fills the tiles that b has.
template <class T>
void submit_conversion(const Tiles<T>& a, const Tiles<T>& weights, double shift, const Tiles<Single<T>>& b) {
  // The factorization's priorities fall faster, so it finds its tiles ready.
  Flow flow(*a.context(), "convert", [](Index /*step*/, TilePosition tile) {
    return Priority{-number(tile.row) - number(tile.column)};
  });
  for (const TileIndex j : b.tile_columns()) {
    flow.next_step();
    for (const TileIndex i : b.column(j)) {
      flow.submit(convert<T>, weights(i, {}), a(i, j), weights(j, {}),
                  i == j ? std::optional(shift) : std::nullopt, b(i, j));
      flow.release(a(i, j));
    }
  }
}

// In a covariance matrix the first columns account for most of all entries. Their rounding errors would swamp
// the little that they leave, so they get single precision, at about the cost of all the others.
template <class T>
Future<double> factor_into(const Tiles<Single<T>>& l, const Tiles<T>& a, const Tiles<T>& weights,
                           Updates updates, double shift) {
  if (updates == Updates::single || l.rows().count() == 0) {
    submit_conversion(a, weights, shift, l);
    return factor_lower(l);
  }
  constexpr double least_typical_pivot = 1.0 / 3;
  const int size = l.rows().size({});
  const Partition whole = Partition::uniform(size, size);
  const auto corner =
      Tiles<Single<T>>::zeros(a.context(), {whole, whole, Pattern::dense(1, 1), all_on(l({}, {}).owner())},
                              Structure::lower_triangular);
  submit_conversion(a, weights, shift, corner);
  Future<double> log_of_pivots = factor_lower(corner);
  submit_conversion(a, weights, shift, l);
  bool first_matters = true;
  try {
    first_matters = log_of_pivots.get() < size * std::log(least_typical_pivot);
  } catch (const NotPositiveDefinite&) {
    first_matters = false;
  }
  return factor_lower(l, TileIndex{first_matters ? 1 : 0});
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
      factored_(factor_into(l_, lower, weights_, updates, shift)) {}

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
  substitute(l_, *sides_);
  substitute(l_.adjoint(), *sides_);
  combine<T>({1}, *sides_, {0}, z, &weights_);
}

#define TEGULA_INSTANTIATE(T) \
  template struct Scaling<T>; \
  template class SingleFactor<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
