#include "tegula/drivers/factor.hpp"

#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/elimination.hpp"
#include "tegula/solvers/mixed_solver.hpp"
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

template <class T>
Factor<T> in_mixed(const TileMatrix<T>& a) {
  const Tiles<T> tiles = input(a);
  const auto factor =
      std::make_shared<MixedCholesky<T>>(mixed_cholesky(Internals::make<TileMatrix<T>>(tiles)));
  return {[factor](TileMatrix<T>& b) { return factor->solve(b); },
          [factor] {
            return factor->fallback() ? as_factor(*factor->fallback()).log_determinant() : std::nullopt;
          },
          updates_for(*tiles.context(), tiles.rows()) == Updates::rough};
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
