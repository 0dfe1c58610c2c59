#include "drivers/cli/solving/factor.hpp"

#include <random>

#include "solvers/iterative/vectors.hpp"
#include "solvers/operations/arguments.hpp"
#include "solvers/precision/mixed_solver.hpp"
#include "tegula/tegula.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula::detail {
namespace {

Equilibration randomly_scaled(Equilibration weights) {
  constexpr int most_halvings = 4;
  std::mt19937 same_on_all_ranks(1);
  for (double& weight : weights.rows) {
    weight = std::max(std::ldexp(weight, -std::uniform_int_distribution(0, most_halvings)(same_on_all_ranks)),
                      std::numeric_limits<double>::min());
  }
  return weights;
}

template <class T>
Factor<T> in_double(const Attempt& attempt, const TileMatrix<T>& a, const RowMeasure& measure) {
  std::optional<Equilibration> weights;
  const auto factor = std::make_shared<const Factorization<T>>([&]() -> Factorization<T> {
    if (attempt.method == Method::cholesky) return cholesky(a);
    if (attempt.method == Method::ldl) return ldl(a, attempt.symmetry);
    weights = attempt.weights ? *attempt.weights : equilibration_by<T>(measure, a.rows(), a.columns());
    return lu(a, attempt.randomly_scaled ? randomly_scaled(*weights) : *weights, attempt.pivoting);
  }());
  return {[factor](TileMatrix<T>& b, Op op) { return as_factor(*factor).solve(b, op); },
          [factor] { return factor.get(); }, false, std::move(weights)};
}

template <class T>
Factor<T> in_mixed(Definite definite, const TileMatrix<T>& a) {
  const Tiles<T> tiles = input(a);
  const auto factor =
      std::make_shared<MixedSolver<T>>(as_matrix(tiles), definite, std::nullopt, Judge::caller);
  return {[factor](TileMatrix<T>& b, Op op) { return factor->solve(b, op); },
          [factor] { return factor->fallback(); },
          updates_for(*tiles.context(), tiles.rows()) == Updates::half};
}

// A and b are scaled, so that only the precision is single, and not the range.
template <class T>
Factor<T> in_single(Definite definite, const TileMatrix<T>& a) {
  const Tiles<T> tiles = part_to_factor(a, definite);
  const WeightTiles<T> scaling = weights_for(tiles, definite);
  const auto factor = std::make_shared<SingleFactor<T>>(tiles, definite, scaling, Updates::native);
  if (factor->has_bad_pivot())
    throw NumericalFailure(
        "a pivot is lost in single precision, so the matrix may be singular; try --precision mixed");
  return {[=](TileMatrix<T>& b, Op op) {
    const Tiles<T> sides = output(b, tiles);
    const Tiles<T> weights = scaling.seen(orientation_of<T>(op)).rows;
    update_beside(tiles, cuts_for_solve(tiles, sides), sides, [&](const Tiles<T>& x) {
      const Tiles<T> scales = scalars_for(x);
      const Tiles<T> scaled = x.alike();
      measure(Join::maximum, &weights, x, scales);
      combine<T>({1, nullptr, &scales}, x, {0}, scaled);
      factor->apply(scaled, scaled, op);
      combine<T>({1, &scales}, scaled, {0}, x);
    });
    b.wait();
    return std::nullopt;
  }};
}

}  // namespace

template <class T>
Factor<T> factor_by(const Attempt& attempt, const TileMatrix<T>& a, const RowMeasure& measure) {
  if (attempt.precision == Precision::full) return in_double(attempt, a, measure);
  const Definite definite = attempt.method == Method::cholesky ? Definite::yes : Definite::no;
  return attempt.precision == Precision::mixed ? in_mixed(definite, a) : in_single(definite, a);
}

#define TEGULA_INSTANTIATE(T) \
  template Factor<T> factor_by(const Attempt&, const TileMatrix<T>&, const RowMeasure&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
