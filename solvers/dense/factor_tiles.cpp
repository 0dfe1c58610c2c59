#include "solvers/dense/factor_tiles.hpp"

#include "codelets/precision/conversion.hpp"
#include "core/runtime/context.hpp"
#include "solvers/operations/unfolded.hpp"
#include "tegula/arithmetic.hpp"
#include "tiles/banded/symbolic.hpp"

namespace tegula::detail {

template <class T>
Tiles<T> triangle_of(const TileMatrix<T>& a) {
  require_square(a.rows(), a.columns());
  if (a.structure() != Structure::general && !is_hermitian(a.structure())) {
    throw InvalidInput("a triangular matrix is not Hermitian");
  }
  return input(a).as(triangular(stored_triangle(a.structure()).value_or(Triangle::lower)));
}

template <class T>
Tiles<T> writable_copy(const Tiles<T>& a, std::optional<double> window) {
  if (!a.storage().read_only()) return input(copy(as_matrix(a)));
  Source source = a.storage().writable_source();
  source.window = window;
  return a.alike(std::move(source));
}

template <class T>
Geometry lu_geometry(const Tiles<T>& a, Pivoting pivoting) {
  Geometry geometry = a.geometry_as_seen();
  if (a.is_full()) return geometry;
  geometry.pattern = geometry.pattern.symmetric();
  if (pivoting == Pivoting::none) return geometry;
  const Context& context = *a.context();
  const double most_tiles =
      context.budget().bytes_at_start() * context.communicator().size() / bytes_per_tile;
  std::optional<Pattern> widened = widened_for_pivoting(geometry.pattern, a.rows().count(), most_tiles);
  if (!widened)
    throw OutOfResources(
        "the factor does not fit in memory once its pattern is widened for pivoting; it may without "
        "pivoting");
  geometry.pattern = std::move(*widened);
  return geometry;
}

template <class To, class T>
Tiles<To> copy_for_lu(const Tiles<T>& a, Pivoting pivoting,
                      const std::type_identity_t<WeightTiles<T>>* scaling) {
  Tiles<To> to = Tiles<To>::zeros(a.context(), lu_geometry(a, pivoting));
  const Unfolded<T> whole(a);
  Flow flow(*a.context(), "copy");
  for (const TileIndex j : a.tile_columns()) {
    flow.next_step();
    for (const TileIndex i : whole.column(j)) {
      const auto a_ij = whole.get(flow, i, j);
      if (scaling != nullptr) {
        flow.submit(convert<T, To>, scaling->rows(i, {}), a_ij.tile, scaling->columns(j, {}), std::nullopt,
                    to(i, j));
      } else if constexpr (std::is_same_v<T, To>) {
        flow.submit(unfold<T>, a_ij.tile, Unfolding{}, to(i, j));
      }
      flow.release(a_ij.stored);
    }
  }
  return to;
}

#define TEGULA_INSTANTIATE(T)                                              \
  template Tiles<T> triangle_of(const TileMatrix<T>&);                     \
  template Tiles<T> writable_copy(const Tiles<T>&, std::optional<double>); \
  template Geometry lu_geometry(const Tiles<T>&, Pivoting);                \
  template Tiles<T> copy_for_lu<T, T>(const Tiles<T>&, Pivoting, const WeightTiles<T>*);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE
#define TEGULA_INSTANTIATE(T) \
  template Tiles<Single<T>> copy_for_lu<Single<T>, T>(const Tiles<T>&, Pivoting, const WeightTiles<T>*);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
