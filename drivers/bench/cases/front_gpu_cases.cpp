#include "drivers/bench/cases/front_cases.hpp"
#include "drivers/bench/problems/definite_matrices.hpp"
#include "drivers/bench/problems/device_vector.hpp"

namespace tegula::detail {
namespace {

std::vector<Measurement> beside_cudss(const Trial& trial, const CsrMatrix& a) {
  const std::vector<double> b = a.random_vector();
  const DeviceVector values(a.values);
  const DeviceVector x(b);
  Measurement ours =
      measure_fronts(on_one_gpu(trial), a, b,
                     {values.data(), x.data(), [&] { x.assign(b); }, [&] { return x.downloaded(); }});
  if (!trial.with_peers) return {ours};
  // Its first analysis in a process also loads its CUDA kernels.
  const CsrMatrix small = grid_2d(10'000);
  static_cast<void>(by_cudss(trial, small, small.random_vector()));
  return beside_peer(std::move(ours), by_cudss(trial, a, b), a, b);
}

}  // namespace

std::vector<Case> front_gpu_cases() {
  const auto of = [](const char* name, const char* description, Index n, double target,
                     CsrMatrix (*make)(Index)) {
    return Case{name, description, {n}, true, {{n, target}}, [make](const Trial& trial) {
                  return beside_cudss(trial,
                                      trial.matrix.empty() ? make(trial.n) : symmetric_in_file(trial.matrix));
                }};
  };
  return {
      of("grid2d", "sparse Cholesky of the Laplacian on a square, from device memory", 1'000'000, 0.7,
         grid_2d),
      of("spde2d", "the same for a Matern field on a random mesh", 500'000, 0.7, spde_2d),
      of("grid3d", "the same for the Laplacian on a cube", 1'000'000, 1.3, grid_3d),
      of("solid3d", "the same for a solid, with three unknowns at each node", 375'000, 1.3, solid_3d),
      of("band10", "the same for a list of a band's entries, of half-bandwidth 10", 1'000'000, 0.7, band_10)};
}

}  // namespace tegula::detail
