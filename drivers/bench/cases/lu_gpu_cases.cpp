// LU and LDL of a device array, in place.

#include "drivers/bench/case.hpp"
#include "drivers/bench/peers/cusolver_peer.hpp"
#include "drivers/bench/problems/test_matrix.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

std::vector<Measurement> lu_on_gpu(const Trial& trial) {
  const TestMatrix a = TestMatrix::unsymmetric(trial.n);
  CusolverPeer peer(trial.n);
  const Owned<void*> memory = allocate_on_gpu(trial.n * sizeof(Index));
  auto* pivots = static_cast<Index*>(memory.get());
  const auto reset = [&] { a.fill_on_gpu(peer.array(), trial.n); };
  const auto error = [&] {
    std::vector<double> x = a.right_hand_side();
    peer.copy_vector_in(x);
    peer.vendor().getrs(peer.array(), trial.n, pivots, peer.vector());
    peer.copy_vector_out(x);
    peer.wait();
    return a.backward_error(x);
  };
  std::vector<Index> ours;
  std::vector results{measure_lu(on_one_gpu(trial), peer.array(), ours, reset)};
  check(cudaMemcpyAsync(pivots, ours.data(), trial.n * sizeof(Index), cudaMemcpyDefault,
                        peer.vendor().stream()));
  results[0].error = error();
  if (!trial.with_peers) return results;

  const double seconds = median_seconds(trial, reset, [&] {
    peer.vendor().getrf(peer.array(), trial.n, pivots);
    peer.wait();
  });
  results.push_back({"cusolverDnXgetrf", seconds, error()});
  return results;
}

std::vector<Measurement> ldl_on_gpu(Trial trial) {
  const TestMatrix a(trial.n);
  const Owned<void*> memory = allocate_on_gpu(trial.n * trial.n * sizeof(double));
  auto* array = static_cast<double*>(memory.get());
  const auto measure = [&](const auto& factored) {
    TegulaTimer timer(on_one_gpu(trial));
    std::optional<Factorization<double>> factor;
    const auto reset = [&] {
      factor.reset();
      a.fill_on_gpu(array, trial.n);
    };
    Measurement result = timer.measure(reset, [&] {
      factor = factored(TileMatrix<double>::view(timer.runtime(), array, trial.n, trial.n, trial.n,
                                                 {Structure::hermitian_lower, trial.tile}));
      factor->factor().wait();
    });
    result.error = a.backward_error(solved(timer.runtime(), *factor, a.right_hand_side()));
    return result;
  };
  std::vector results{measure([](TileMatrix<double> view) { return ldl(std::move(view)); })};
  if (!trial.with_peers) return results;
  trial.trace.clear();
  results.push_back(measure([](TileMatrix<double> view) { return cholesky(std::move(view)); }));
  results.back().name = "Tegula's Cholesky";
  return results;
}

}  // namespace

std::vector<Case> lu_gpu_cases() {
  return {{"lu-gpu",
           "LU with pivoting of a device array",
           {8192, 16384, 32768},
           true,
           {{16384, 0.9}, {32768, 1.0}},
           lu_on_gpu,
           largest_error_of_lu},
          {"ldl-gpu", "LDL of a device array", {16384, 32768}, true, {}, ldl_on_gpu}};
}

}  // namespace tegula::detail
