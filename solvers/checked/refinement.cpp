#include "tegula/refinement.hpp"

#include "solvers/checked/condition.hpp"
#include "solvers/checked/factor_checks.hpp"
#include "solvers/checked/host_refinement.hpp"
#include "solvers/checked/host_vectors.hpp"

namespace tegula {

using namespace detail;

template <Scalar T>
Refinement refine(const TileMatrix<T>& a, const Factorization<T>& factor, TileMatrix<T>& x,
                  const TileMatrix<T>& b, Op op) {
  const Tiles<T> seen = input(a, op);
  const Tiles<T> answer = output(x, seen, input(b));
  const Index n = a.rows();
  require_square(n, a.columns());
  if (!input(b).is_full() || factor.factor().rows() != n || x.rows() != n || b.rows() != n ||
      x.columns() != b.columns())
    throw InvalidInput(fmt::format(
        "a matrix of {} rows needs a factor of as many, and an x and a dense b of one shape with as many",
        n));
  const ScaledMatrix<T> scaled(host_matrix_of(seen), equilibration(as_matrix(seen)));
  const HostSolve<T> solve = host_solve_of(factor, op);
  std::vector<T> answers = whole_of(answer);
  const Refined<T> refined = refine_in_range(scaled, solve, whole_of(input(b)), answers);
  // The factor may be any, even one of another matrix.
  require_nonsingular(scaled, solve, {largest_condition<T>, 1});
  refined.steps > 0 ? assign_whole(answer, std::move(answers)) : x.wait();
  return {refined.errors.given, refined.steps};
}

template <Scalar T>
double reciprocal_condition(const Factorization<T>& factor, double one_norm) {
  if (!(one_norm >= 0)) throw InvalidInput(fmt::format("a norm cannot be {}", one_norm));
  const Index n = factor.factor().rows();
  if (factor.sign().get() == T{} || (one_norm == 0 && n > 0)) return 0;
  return 1 /
         std::max(1.0, estimate_norms({WeightedInverse::relative_to(one_norm, n)}, host_solve_of(factor))[0]);
}

#define TEGULA_INSTANTIATE(T)                                                               \
  template Refinement refine(const TileMatrix<T>&, const Factorization<T>&, TileMatrix<T>&, \
                             const TileMatrix<T>&, Op);                                     \
  template double reciprocal_condition(const Factorization<T>&, double);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
