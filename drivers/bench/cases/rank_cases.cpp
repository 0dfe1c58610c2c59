#include "core/machine/resources.hpp"
#include "drivers/bench/cases/front_cases.hpp"
#include "drivers/bench/peers/scalapack_peer.hpp"
#include "drivers/bench/problems/mesh_matrices.hpp"
#include "drivers/bench/problems/test_matrix.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

Measurement factor_own_tiles(Trial trial) {
  trial.runtime.gpus = 0;
  const TestMatrix a(trial.n);
  TegulaTimer timer(trial);
  std::optional<TileMatrix<double>> tiles;
  std::optional<Cholesky<double>> factor;
  const auto reset = [&] {
    factor.reset();
    tiles = TileMatrix<double>::generate(timer.runtime(), trial.n, trial.n, a,
                                         {Structure::hermitian_lower, trial.tile});
    tiles->wait();
  };
  Measurement result =
      timer.measure(reset, [&] { factor.emplace(cholesky(std::move(*tiles))).factor().wait(); });
  result.error = a.backward_error(solved(timer.runtime(), *factor, a.right_hand_side()));
  return result;
}

Measurement solve_long_band(Trial trial) {
  constexpr Index half_bandwidth = 256;
  trial.runtime.gpus = 0;
  const TestMatrix a(trial.n, half_bandwidth);
  const Index width = a.half_bandwidth();
  const auto array = host_array(width + 1, trial.n);
  a.fill(array.get(), width);
  const std::vector<double> b = a.right_hand_side();
  std::vector<double> x;
  TegulaTimer timer(trial);
  Measurement result = timer.measure(
      [] {},
      [&] {
        x = solved(
            timer.runtime(),
            cholesky(TileMatrix<double>::band(timer.runtime(), array.get(), trial.n, width, width + 1,
                                              {Structure::hermitian_lower, trial.tile}, trial.ordering)),
            b);
      });
  result.error = a.backward_error(x);
  return result;
}

std::vector<Measurement> dense_on_ranks(const Trial& trial) {
  std::vector results{factor_own_tiles(trial)};
  if (trial.with_peers) results.push_back(as_one_process(trial, factor_own_tiles));
  return results;
}

std::vector<Measurement> dense_beside_scalapack(Trial trial) {
  trial.runtime.gpus = 0;
  std::vector results{factor_own_tiles(trial)};
  if constexpr (TEGULA_WITH_SCALAPACK) {
    if (trial.with_peers)
      results.push_back(measure_scalapack(trial, plan_for(trial.runtime, *trial.ranks).resources.cpus));
  }
  return results;
}

std::vector<Measurement> band_on_ranks(Trial trial) {
  std::vector results{solve_long_band(trial)};
  if (!trial.with_peers) return results;
  results.push_back(as_one_process(trial, solve_long_band));
  trial.ordering = Ordering::natural;
  trial.trace.clear();
  results.emplace_back(solve_long_band(trial)).name = "Tegula, block-cyclic";
  return results;
}

std::vector<Measurement> grid_on_ranks(const Trial& trial) {
  const auto factor_grid = [](Trial own) { return measure_fronts(own, grid_3d(own.n), false); };
  std::vector results{factor_grid(trial)};
  trial.ranks->maximum({&results[0].host_bytes, 1});
  if (!trial.with_peers) return results;
  results.push_back(as_one_process(trial, factor_grid));
  results[0].details["memory_over_one_process"] =
      results[0].host_bytes / std::max(results[1].host_bytes, 1.0);
  return results;
}

}  // namespace

std::vector<Case> rank_cases() {
  std::vector<Case> cases{{"ranks-dense",
                           "under mpirun: factor on the cores, beside one process",
                           {16384},
                           false,
                           {{16384, 0.8}},
                           dense_on_ranks},
                          {"ranks-band",
                           "under mpirun: factor and solve a band of half-bandwidth 256",
                           {500'000},
                           false,
                           {},
                           band_on_ranks},
                          {"ranks-grid3d",
                           "under mpirun: sparse Cholesky of the Laplacian on a cube",
                           {1'000'000},
                           false,
                           {{1'000'000, 0.6}},
                           grid_on_ranks}};
  if (TEGULA_WITH_SCALAPACK)
    cases.push_back({"ranks-scalapack",
                     "ranks-dense beside ScaLAPACK",
                     {16384},
                     false,
                     {{16384, 1.0}},
                     dense_beside_scalapack});
  for (Case& one : cases) one.needs_ranks = true;
  return cases;
}

}  // namespace tegula::detail
