// Band and space-time matrices on a GPU. The peer's error is its difference from Tegula's checked answer.

#include <fmt/format.h>

#include <algorithm>

#include "drivers/bench/peers/block_loop.hpp"
#include "drivers/bench/problems/spacetime_problem.hpp"
#include "drivers/bench/problems/test_matrix.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

// The space-time matrix is so ill-conditioned that two right answers differ by far more than rounding.
constexpr double spacetime_tolerance = 1e-8;

double log_determinant_of(const BlockLoop& factor) {
  long double sum = 0;
  for (const double pivot : factor.diagonal()) sum += std::log(pivot);
  return static_cast<double>(2 * sum);
}

template <class T>
Owned<void*> on_gpu(const std::vector<T>& values) {
  Owned<void*> copy = allocate_on_gpu(values.size() * sizeof(T));
  check(cudaMemcpy(copy.get(), values.data(), values.size() * sizeof(T), cudaMemcpyDefault));
  return copy;
}

Measurement band_by_tegula(const Trial& trial, const TestMatrix& a, double& log_determinant) {
  const Index ld = a.half_bandwidth() + 1;
  const Owned<void*> band = allocate_on_gpu(a.order() * ld * sizeof(double));
  a.fill_on_gpu(static_cast<double*>(band.get()), ld - 1);
  TegulaTimer timer(on_one_gpu(trial));
  std::optional<Cholesky<double>> factor;
  Measurement result =
      timer.measure([&] { factor.reset(); },
                    [&] {
                      factor = cholesky(TileMatrix<double>::band(
                          timer.runtime(), static_cast<double*>(band.get()), a.order(), a.half_bandwidth(),
                          ld, {Structure::hermitian_lower, trial.tile}, trial.ordering));
                      log_determinant = factor->log_determinant().get();
                    });
  result.error = a.backward_error(solved(timer.runtime(), *factor, a.right_hand_side()));
  return result;
}

Measurement band_by_blocks(const Trial& trial, const TestMatrix& a, int block, double log_determinant) {
  BlockLoop loop({a.order(), static_cast<int>(a.half_bandwidth()), block});
  const auto reset = [&] {
    loop.clear();
    a.fill_on_gpu(loop.array(), loop.ld());
  };
  const auto factor = [&] {
    loop.factor();
    loop.wait();
  };
  return {fmt::format("loop, blocks of {}", block), median_seconds(trial, reset, factor),
          relative_difference({log_determinant_of(loop)}, {log_determinant})};
}

std::vector<Measurement> factor_band(const Trial& trial) {
  constexpr Index half_bandwidth = 4096;
  const TestMatrix a(trial.n, half_bandwidth);
  double log_determinant = 0;
  std::vector results{band_by_tegula(trial, a, log_determinant)};
  if (!trial.with_peers) return results;
  std::vector<Measurement> loops;
  for (const int block : {256, 512, 1024, 2048, 4096})
    loops.push_back(band_by_blocks(trial, a, block, log_determinant));
  results.push_back(std::ranges::min(loops, {}, &Measurement::seconds));
  return results;
}

Measurement spacetime_by_blocks(const Trial& trial, const SpacetimeProblem& problem, bool inverts,
                                const std::vector<double>& expected) {
  BlockLoop loop(
      {Index{problem.nodes} * problem.steps, problem.nodes, problem.nodes, SpacetimeProblem::fixed_effects});
  std::vector<Index> offsets;
  for (std::size_t k = 0; k < problem.values.size(); ++k)
    offsets.push_back(loop.offset(problem.rows[k], problem.columns[k]));
  const Owned<void*> places = on_gpu(offsets);
  const Owned<void*> values = on_gpu(problem.values);
  const auto reset = [&] {
    loop.clear();
    scatter_on_gpu(static_cast<const double*>(values.get()), static_cast<const Index*>(places.get()),
                   std::ssize(offsets), loop.array());
  };
  const auto work = [&] {
    loop.factor();
    if (inverts) loop.invert();
    loop.wait();
  };
  return {"loop over dense blocks", median_seconds(trial, reset, work),
          relative_difference(inverts ? loop.diagonal() : std::vector{log_determinant_of(loop)}, expected)};
}

template <SpacetimeWork work>
std::vector<Measurement> spacetime(const Trial& trial) {
  const SpacetimeProblem problem(trial.n);
  const auto [ours, answer] = measure_spacetime(on_one_gpu(trial), problem, work);
  if (!trial.with_peers || work == SpacetimeWork::log_determinant) return {ours};
  return {ours, spacetime_by_blocks(trial, problem, work == SpacetimeWork::inverse_diagonal, answer)};
}

}  // namespace

std::vector<Case> structured_gpu_cases() {
  constexpr Index fifty_steps = 200'106;
  constexpr Index full = 1'000'506;
  return {{"band-gpu",
           "factor a device band of half-bandwidth 4096",
           {131072},
           true,
           {{131072, 2.2}},
           factor_band},
          {"spacetime-factor",
           "factor a space-time model's precision matrix",
           {fifty_steps},
           true,
           {{fifty_steps, 2.2}},
           spacetime<SpacetimeWork::factor>,
           spacetime_tolerance},
          {"spacetime-inverse",
           "the same, and the inverse's diagonal",
           {fifty_steps, full},
           true,
           {{fifty_steps, 2}},
           spacetime<SpacetimeWork::inverse_diagonal>,
           spacetime_tolerance},
          {"spacetime-logdet",
           "its log-determinant alone",
           {fifty_steps, full},
           true,
           {},
           spacetime<SpacetimeWork::log_determinant>,
           spacetime_tolerance}};
}

}  // namespace tegula::detail
