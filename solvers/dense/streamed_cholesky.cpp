#include "solvers/dense/streamed_cholesky.hpp"

#include "core/tasks/pending.hpp"
#include "solvers/checked/condition.hpp"
#include "solvers/dense/cholesky_steps.hpp"
#include "solvers/dense/factor_tiles.hpp"
#include "solvers/dense/inverse_probes.hpp"
#include "solvers/fronts/multifrontal.hpp"
#include "tegula/cholesky.hpp"

namespace tegula {

using namespace detail;

namespace {

/// Cholesky's steps, each with its part of the probes' forward solve.
template <class T>
struct ProbedSteps {
  ChosenSteps<T> cholesky;
  InverseProbes<T>& probes;

  void factor_diagonal(Flow& flow, TileIndex k, const TileRef<double>& pivots) const {
    cholesky.factor_diagonal(flow, k, pivots);
  }
  void solve_panel(Flow& flow, TileIndex k) const {
    probes.solve(flow, cholesky.a, k);
    cholesky.solve_panel(flow, k);
  }
  void update(Flow& flow, TileIndex k, TileIndex j, std::span<const TileIndex> rows) const {
    cholesky.update(flow, k, j, rows);
    probes.update(flow, cholesky.a, j, k);
  }
  void finish(Flow& flow, TileIndex k) const {
    cholesky.finish(flow, k);
    probes.release(flow, k);
  }
};

}  // namespace

template <class T>
Future<Streamed> detail::stream_cholesky(const TileMatrix<T>& a, Arithmetic arithmetic) {
  if (const ForFronts<T>* source = for_fronts(a)) return stream_fronts(*source);
  const Tiles<T> given = triangle_of(a);
  // By super-panels, finished columns stay until the rest of the front has had them.
  const double front = largest_front(given.lower());
  const Tiles<T> l =
      writable_copy(given, front > working_bytes_of_all(*given.context()) ? 2 * front : front).lower();
  InverseProbes<T> probes(l);
  const ProbedSteps<T> steps{{l, arithmetic}, probes};
  const ColumnFiller draw = [&](Flow& flow, TileIndex j) { probes.draw(flow, l, j); };
  // Destroying the tiles here might wait for them.
  Future<Streamed> result =
      mapped(steps.cholesky.marked(
                 Elimination<T>("cholesky", l, Passes::as_needed, draw).complete(steps, Demand::positive)),
             [l, probes](const Determinant& of_l) {
               return Streamed{of_l.logarithm, probes.inverse_norm(), of_l.arithmetic};
             });
  given.storage().outlast(l.storage().lineage());
  return result;
}

template <Scalar T>
Future<double> log_determinant(const TileMatrix<T>& a, Arithmetic arithmetic) {
  return mapped(stream_cholesky(a, arithmetic), [](const Streamed& streamed) {
    // With a unit diagonal, an eigenvalue near 0 needs a row whose magnitudes add up to 2.
    const double condition = 2 * streamed.inverse_norm;
    if (!(condition <= largest_condition<T>))
      throw NumericalFailure(describe_singularity(condition, largest_condition<T>));
    return streamed.log_determinant;
  });
}

#define TEGULA_INSTANTIATE(T)                                                          \
  template Future<Streamed> detail::stream_cholesky(const TileMatrix<T>&, Arithmetic); \
  template Future<double> log_determinant(const TileMatrix<T>&, Arithmetic);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
