#include "drivers/bench/cases/front_cases.hpp"
#include "drivers/bench/problems/device_vector.hpp"
#include "drivers/bench/problems/mesh_matrices.hpp"

namespace tegula::detail {
namespace {

std::vector<Measurement> beside_cudss(const Trial& trial, Method method, const CsrMatrix& a) {
  const std::vector<double> b = a.random_vector();
  const DeviceVector values(a.values);
  const DeviceVector x(b);
  const DirectArrays arrays{values.data(), x.data(), [&] { x.assign(b); }, [&] { return x.downloaded(); }};
  Measurement ours = method == Method::cholesky
                         ? measure_fronts(on_one_gpu(trial), a, b, arrays)
                         : measure_pivoted_fronts(on_one_gpu(trial), method, a, b, &arrays);
  if (!trial.with_peers) return {ours};
  // Its first analysis in a process also loads its CUDA kernels.
  const CsrMatrix small = grid_2d(10'000);
  static_cast<void>(by_cudss(trial, method, small, small.random_vector()));
  return beside_peer(std::move(ours), by_cudss(trial, method, a, b), a, b);
}

}  // namespace

std::vector<Case> front_gpu_cases() {
  const auto of = [](const char* name, const char* description, Index n, double target,
                     CsrMatrix (*make)(Index), Method method = Method::cholesky) {
    return Case{.name = name,
                .description = description,
                .sizes = {n},
                .needs_gpu = true,
                .targets = {{n, target}},
                .run =
                    [make, method](const Trial& trial) {
                      return beside_cudss(trial, method,
                                          trial.matrix.empty() ? make(trial.n) : list_in_file(trial.matrix));
                    },
                .takes_matrix = true};
  };
  return {
      of("grid2d", "sparse Cholesky of the Laplacian on a square, from device memory", 1'000'000, 0.7,
         grid_2d),
      of("spde2d", "the same for a Matern field on a random mesh", 500'000, 0.7, spde_2d),
      of("grid3d", "the same for the Laplacian on a cube", 1'000'000, 1.3, grid_3d),
      of("solid3d", "the same for a solid, with three unknowns at each node", 375'000, 1.3, solid_3d),
      of("band10", "the same for a list of a band's entries, of half-bandwidth 10", 1'000'000, 0.7, band_10),
      of("kkt2d", "sparse LDL of an optimal control on a square, from host memory", 750'000, 0.6, kkt_2d,
         Method::ldl),
      of("wind2d", "sparse LU of diffusion and wind on a square, from host memory", 1'000'000, 0.6, wind_2d,
         Method::lu),
      of("wind3d", "the same on a cube", 262'144, 1.2, wind_3d, Method::lu)};
}

}  // namespace tegula::detail
