#include "tegula/solvers/accuracy.hpp"

#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/backward_error.hpp"
#include "tegula/solvers/norm_estimate.hpp"
#include "tegula/solvers/norms.hpp"
#include "tegula/solvers/products.hpp"
#include "tegula/solvers/scaling.hpp"
#include "tegula/tiles/sourced.hpp"

namespace tegula {

using namespace detail;

template <Scalar T>
Refinement refine(const TileMatrix<T>& a, const Factorization<T>& factor, TileMatrix<T>& x,
                  const TileMatrix<T>& b, Op op) {
  const TileMatrix<T> seen = as_matrix(input(a, op));
  const auto largest_in = [](const Tiles<T>& columns) {
    return row_norms_of<T>(columns.transpose(), Join::maximum, nullptr);
  };
  const Tiles<T> answer = output(x, input(a), input(b));
  const double a_norm = norm(seen, Norm::infinity).get();
  const std::vector<double> b_norms = largest_in(input(b));
  std::optional<TileMatrix<T>> r;
  Refinement outcome;
  const auto measure = [&] {
    r = residual(seen, x, b);
    const std::vector<double> r_norms = largest_in(input(*r));
    return outcome.backward_error = worst_backward_error(a_norm, r_norms, largest_in(answer), b_norms);
  };
  outcome.iterations =
      refine_until(DoubleScalar<T> ? largest_backward_error : largest_backward_error_in_single, measure, [&] {
        factor.solve(*r, op);
        add(*r, x);
      });
  x.wait();
  return outcome;
}

template <Scalar T>
double reciprocal_condition(const Factorization<T>& factor, double one_norm) {
  if (!(one_norm >= 0)) throw InvalidInput(fmt::format("a norm cannot be {}", one_norm));
  const Tiles<T> tiles = input(factor.factor());
  const Index n = tiles.rows().entries();
  if (factor.sign().get() == T{} || (one_norm == 0 && n > 0)) return 0;
  const HostSolve<T> solve = [&](std::vector<T>& columns, Op op) {
    TileMatrix<T> view = view_of_columns(tiles.context(), columns, n, tiles.rows().largest_size());
    factor.solve(view, op);
    view.wait();
  };
  return 1 / std::max(1.0, estimate_norms({WeightedInverse::relative_to(one_norm, n)}, solve)[0]);
}

#define TEGULA_INSTANTIATE(T)                                                               \
  template Refinement refine(const TileMatrix<T>&, const Factorization<T>&, TileMatrix<T>&, \
                             const TileMatrix<T>&, Op);                                     \
  template double reciprocal_condition(const Factorization<T>&, double);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
