#include "tegula/drivers/factor.hpp"

#include "tegula/core/context.hpp"
#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/elimination.hpp"
#include "tegula/solvers/mixed_solver.hpp"
#include "tegula/solvers/products.hpp"
#include "tegula/solvers/vectors.hpp"
#include "tegula/tiles/recut.hpp"

namespace tegula::detail {
namespace {

template <class T>
Factor<T> in_double(const TileMatrix<T>& a) {
  const auto factor = std::make_shared<const Cholesky<T>>(cholesky(a));
  return {[factor](TileMatrix<T>& b) { return as_factor(*factor).solve(b); },
          [factor] { return as_factor(*factor).log_determinant(); }};
}

// Each step reads A, and the bus would take longer to bring it than the factor saves. So the source goes to
// the GPUs, if they also have room for a fallback's factor and for the tiles of other ranks.
template <class T>
TileMatrix<T> source_for_refinement(const TileMatrix<T>& a, bool on_gpus) {
  constexpr double copies = 2.5;
  const Tiles<T> tiles = input(a);
  double bytes = 0;
  for (const TileIndex k : tiles.tile_columns()) bytes += tiles.entries_in(k) * sizeof(T);
  const double share = bytes / std::sqrt(tiles.context()->communicator().size());
  if (on_gpus && copies * share <= tiles.context()->common().gpu_bytes) return copy(a);
  return Internals::make<TileMatrix<T>>(tiles);
}

template <class T>
Factor<T> in_mixed(const TileMatrix<T>& a) {
  const bool rough = updates_for(*input(a).context(), input(a).rows()) == Updates::rough;
  const auto factor = std::make_shared<MixedCholesky<T>>(mixed_cholesky(source_for_refinement(a, rough)));
  return {[factor](TileMatrix<T>& b) { return factor->solve(b); },
          [factor] {
            return factor->fallback() ? as_factor(*factor->fallback()).log_determinant() : std::nullopt;
          },
          rough};
}

// A and b are scaled, so that only the precision is single, and not the range.
template <class T>
Factor<T> in_single(const TileMatrix<T>& a) {
  const Tiles<T> lower = hermitian_of(a);
  const Scaling<T> scaling(lower);
  const auto factor = std::make_shared<SingleFactor<T>>(lower, scaling, Updates::single);
  return {[=](TileMatrix<T>& b) {
    if (const std::optional<Index> row = factor->bad_pivot()) {
      throw NumericalFailure(
          fmt::format("the pivot of row {} is lost in single precision; --precision mixed or double can "
                      "solve, or judge, the matrix",
                      *row + 1));
    }
    const Tiles<T> sides = output(b, lower);
    update_as_cut(sides, cuts_for_solve(lower, sides), sides.columns(), [&](const Tiles<T>& x) {
      const Tiles<T> scales = scalars_for(x);
      const Tiles<T> scaled = x.alike();
      measure(Join::maximum, &scaling.inverse_roots, x, scales);
      combine<T>({1, nullptr, &scales}, x, {0}, scaled);
      factor->apply(scaled, scaled);
      combine<T>({1, &scales}, scaled, {0}, x);
    });
    b.wait();
    return std::nullopt;
  }};
}

}  // namespace

template <class T>
Factor<T> factor_in(Precision precision, const TileMatrix<T>& a) {
  if (precision == Precision::full) return in_double(a);
  return precision == Precision::mixed ? in_mixed(a) : in_single(a);
}

#define TEGULA_INSTANTIATE(T) template Factor<T> factor_in(Precision, const TileMatrix<T>&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
