// Products and CG steps with a sparse matrix. Each time is that of one, out of many in a row.

#include "core/base/stopwatch.hpp"
#include "core/device/cuda.hpp"
#include "drivers/bench/peers/sparse_peers.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

constexpr Index cube_of_256 = Index{256} * 256 * 256;
constexpr Index cube_of_192 = Index{192} * 192 * 192;
// Between the residuals that two runs of CG reach.
constexpr double largest_difference_in_cg = 1e-6;

// In tiles of its own, so that it stays where the tasks run.
TileMatrix<double> resident(const EllMatrix<double>& a, const std::vector<double>& values) {
  TileMatrix<double> vector = copy(a.view(values.data(), a.rows(), 1, a.rows()));
  vector.wait();
  return vector;
}

std::vector<double> entries_of(const TileMatrix<double>& vector) {
  std::vector<double> values(vector.rows());
  vector.copy_to(values.data(), vector.rows());
  return values;
}

Measurement for_one_of(int count, Measurement all, const EllMatrix<double>& a, const CsrMatrix& csr,
                       double assembly_seconds) {
  all.seconds /= count;
  all.flops /= count;
  all.details["first_run_seconds"] = all.details["first_run_seconds"].get<double>() / count;
  all.details["rows"] = a.rows();
  all.details["assembly_seconds"] = assembly_seconds;
  all.details["storage_beside_csr"] = static_cast<double>(a.bytes()) / csr.bytes();
  return all;
}

std::vector<Measurement> multiply_on_gpu(const Trial& trial, const CsrMatrix& csr) {
  constexpr int products = 100;
  const std::vector<double> given = csr.random_vector();
  std::vector<Measurement> results;
  double bytes_moved = 0;
  {
    TegulaTimer timer(on_one_gpu(trial));
    const Stopwatch watch;
    const EllMatrix<double> a(timer.runtime(), csr.pattern(), csr.values.data(), trial.tile);
    const double assembly = watch.seconds();
    const TileMatrix<double> x = resident(a, given);
    TileMatrix<double> y = a.zeros(a.rows(), 1);
    const Measurement all = timer.measure([] {},
                                          [&] {
                                            for (int k = 0; k < products; ++k) multiply(1, a, x, 0, y);
                                            y.wait();
                                          });
    results.push_back(for_one_of(products, all, a, csr, assembly));
    results[0].error = csr.error_of_product(given, entries_of(y));
    bytes_moved =
        static_cast<double>(a.entries() * (sizeof(double) + sizeof(int)) + 2 * a.rows() * sizeof(double));
  }
  if constexpr (with_cuda) {
    if (!trial.with_peers) return results;
    results[0].details["of_copy_rate"] = bytes_moved / results[0].seconds / measure_copy_rate(trial);
    for (const PeerRun& peer : products_by_cusparse(trial, csr, given, products))
      results.push_back({peer.name, peer.seconds, csr.error_of_product(given, peer.result)});
  }
  return results;
}

// Ours is the library's whole call, so it also looks at each step's residual, and checks its answer.
std::vector<Measurement> step_by_cg(const Trial& trial, int most_steps, decltype(&cg_by_eigen) by_peer) {
  const CsrMatrix csr = CsrMatrix::stencil(trial.n, 7);
  const std::vector<double> given = csr.random_vector();
  // Too few to converge.
  const int steps = std::min(most_steps, static_cast<int>(std::lround(std::cbrt(csr.order()))) - 1);
  if (steps < 1) throw InvalidInput("CG needs a cube of at least 8 points");
  std::vector<Measurement> results;
  double reached = 0;
  {
    TegulaTimer timer(trial);
    const Stopwatch watch;
    const EllMatrix<double> a(timer.runtime(), csr.pattern(), csr.values.data(), trial.tile);
    const double assembly = watch.seconds();
    const TileMatrix<double> b = resident(a, given);
    TileMatrix<double> x = a.zeros(a.rows(), 1);
    Convergence convergence;
    const Measurement all = timer.measure(
        [&] { x = a.zeros(a.rows(), 1); },
        [&] {
          try {
            convergence = iterate(Krylov::cg, a, x, b, {}, {.tolerance = 1e-30, .max_iterations = steps});
          } catch (const NotConverged& limit) {
            convergence = limit.convergence();
          }
        });
    results.push_back(for_one_of(steps, all, a, csr, assembly));
    reached = csr.residual(entries_of(x), given);
    results[0].error = relative_difference({convergence.history.at(steps)}, {reached});
  }
  if (!trial.with_peers) return results;
  const PeerRun peer = by_peer(trial, csr, given, steps);
  results.push_back(
      {peer.name, peer.seconds, relative_difference({csr.residual(peer.result, given)}, {reached})});
  return results;
}

}  // namespace

std::vector<Case> sparse_cases() {
  std::vector<Case> cases;
  if constexpr (with_cuda) {
    cases = {{"spmv-7",
              "a product with the 7-point stencil on a cube of n points",
              {cube_of_256},
              true,
              {{cube_of_256, 1.5}},
              [](const Trial& trial) { return multiply_on_gpu(trial, CsrMatrix::stencil(trial.n, 7)); }},
             {"spmv-27",
              "the same with 27 points",
              {cube_of_192},
              true,
              {{cube_of_192, 1.1}},
              [](const Trial& trial) { return multiply_on_gpu(trial, CsrMatrix::stencil(trial.n, 27)); }},
             {"spmv-skewed",
              "the same with random columns, and a few very long rows",
              {4'000'000},
              true,
              {{4'000'000, 0.8}},
              [](const Trial& trial) { return multiply_on_gpu(trial, CsrMatrix::skewed(trial.n)); }},
             {"cg-gpu",
              "a step of CG with the 7-point stencil",
              {cube_of_256},
              true,
              {{cube_of_256, 1.4}},
              [](const Trial& trial) { return step_by_cg(on_one_gpu(trial), 200, cg_by_cusparse); },
              largest_difference_in_cg}};
  }
  const auto on_cores = [](Trial trial) {
    trial.runtime.gpus = 0;
    return step_by_cg(trial, 40, cg_by_eigen);
  };
  cases.push_back({"cg-cpu",
                   "a step of CG with the 7-point stencil on the cores alone",
                   {cube_of_256},
                   false,
                   {{cube_of_256, 1.2}},
                   on_cores,
                   largest_difference_in_cg});
  return cases;
}

}  // namespace tegula::detail
