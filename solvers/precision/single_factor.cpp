#include "solvers/precision/single_factor.hpp"

#include "codelets/precision/conversion.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/dense/factor_tiles.hpp"
#include "solvers/iterative/vectors.hpp"
#include "solvers/precision/half_cholesky.hpp"
#include "tegula/cholesky.hpp"

namespace tegula::detail {
namespace {

template <class T>
ColumnFiller converting(const Tiles<T>& a, const Tiles<T>& weights, double shift,
                        const Tiles<Single<T>>& to) {
  return [&a, &weights, shift, &to](Flow& flow, TileIndex j) {
    for (const TileIndex i : to.column(j)) {
      flow.submit(convert<T, Single<T>>, weights(i, {}), a(i, j), weights(j, {}),
                  i == j ? std::optional(shift) : std::nullopt, to(i, j));
      flow.release(a(i, j));
    }
  };
}

// In a covariance matrix the first columns account for most of all entries, which shows in how fast the
// pivots fall. Their rounding errors would swamp the little that they leave, so they keep the bits of single
// precision.
template <class T>
TileIndex first_half_column(const Tiles<T>& a, const Tiles<T>& weights, double shift) {
  constexpr double least_typical_pivot = 1.0 / 3;
  if (a.rows().count() < 2) return {};
  const int size = a.rows().size({});
  const Partition whole = Partition::uniform(size, size);
  const auto corner =
      Tiles<Single<T>>::zeros(a.context(), {whole, whole, Pattern::dense(1, 1), all_on(a({}, {}).owner())},
                              Structure::lower_triangular);
  try {
    const double logarithms = factor_lower(corner, converting(a, weights, shift, corner)).get().logarithm;
    return TileIndex{logarithms < size * std::log(least_typical_pivot) ? 1 : 0};
  } catch (const NotPositiveDefinite&) {
    // The whole will fail there too, and name the row.
    return {};
  }
}

template <class T>
Factorization<Single<T>> factor_in_single(const Tiles<T>& a, Definite definite, const WeightTiles<T>& scaling,
                                          Updates updates, double shift) {
  if (definite == Definite::no)
    return lu_of_tiles(copy_for_lu<Single<T>>(a, Pivoting::partial, &scaling), Pivoting::partial, updates);
  const auto l = a.template stored_as_seen<Single<T>>().as(Structure::lower_triangular);
  const ColumnFiller fill = converting(a, scaling.rows, shift, l);
  return Internals::make<Cholesky<Single<T>>>(
      l, updates == Updates::half ? factor_lower_with_half(l, first_half_column(a, scaling.rows, shift), fill)
                                  : factor_lower(l, fill));
}

}  // namespace

template <class T>
Tiles<T> part_to_factor(const TileMatrix<T>& a, Definite definite) {
  require_square(a.rows(), a.columns());
  return definite == Definite::yes ? triangle_of(a).lower().as(Structure::hermitian_lower) : input(a);
}

template <class T>
WeightTiles<T> weights_for(const Tiles<T>& a, Definite definite) {
  return definite == Definite::yes ? WeightTiles<T>(a) : WeightTiles<T>(a, equilibration(as_matrix(a)));
}

template <class T>
SingleFactor<T>::SingleFactor(const Tiles<T>& a, Definite definite, const WeightTiles<T>& scaling,
                              Updates updates, double shift)
    : scaling_(scaling),
      factor_(std::make_shared<const Factorization<Single<T>>>(
          factor_in_single(a, definite, scaling, updates, shift))) {}

template <class T>
Equilibration weights_in(const WeightTiles<T>& scaling) {
  const auto real_parts = [](const Tiles<T>& column) {
    std::vector<double> parts;
    for (const T entry : whole_of(column)) parts.push_back(std::real(entry));
    return parts;
  };
  return {real_parts(scaling.rows), real_parts(scaling.columns)};
}

template <class T>
GivenSingleFactor<T> SingleFactor<T>::parts() const {
  return {factor_, weights_in(scaling_)};
}

template <class T>
bool SingleFactor<T>::has_bad_pivot() const {
  try {
    return factor_->sign().get() == Single<T>{};
  } catch (const NumericalFailure&) {
    return true;
  }
}

template <class T>
void SingleFactor<T>::apply(const Tiles<T>& r, const Tiles<T>& z, Op op) {
  if (!sides_ || sides_->columns() != r.columns()) sides_ = r.template alike<Single<T>>();
  const WeightTiles<T> weights = scaling_.seen(orientation_of<T>(op));
  TileMatrix<Single<T>> sides = as_matrix(*sides_);
  combine<T>({1}, r, {0}, *sides_, &weights.rows);
  factor_->solve(sides, op);
  combine<T>({1}, *sides_, {0}, z, &weights.columns);
}

#define TEGULA_INSTANTIATE(T)                                       \
  template Equilibration weights_in(const WeightTiles<T>&);         \
  template Tiles<T> part_to_factor(const TileMatrix<T>&, Definite); \
  template WeightTiles<T> weights_for(const Tiles<T>&, Definite);   \
  template class SingleFactor<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
