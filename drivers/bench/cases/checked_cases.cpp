// Calls on the cores that are too short to be worth much scheduling, and the cost of a sparse solve's checks.

#include <fmt/format.h>

#include "codelets/blas/lapack.hpp"
#include "drivers/bench/case.hpp"
#include "drivers/bench/peers/python_peer.hpp"
#include "drivers/bench/problems/sparse_matrix.hpp"
#include "drivers/bench/problems/test_matrix.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

// Of one call among as many as take some tens of milliseconds.
double seconds_per_call(const Trial& trial, double flops, const std::function<void()>& call) {
  const int calls = static_cast<int>(std::clamp(1e8 / flops, 1.0, 2000.0));
  return median_seconds(
             trial, [] {},
             [&] {
               for (int k = 0; k < calls; ++k) call();
             }) /
         calls;
}

std::vector<Measurement> solve_small(const Trial& trial) {
  const BlasThreads one(1);
  const TestMatrix a(trial.n);
  const auto array = host_array(trial.n, trial.n);
  a.fill(array.get(), trial.n);
  std::vector<double> b = a.right_hand_side();
  std::vector<double> x(trial.n);
  const double flops = std::pow(trial.n, 3) / 3;
  std::vector<Measurement> results{{"Tegula", seconds_per_call(trial, flops, [&] {
                                      solve(Matrix<double>::dense(array.get(), trial.n), {b.data()},
                                            {x.data()});
                                    })}};
  results[0].error = a.backward_error(x);
  results[0].flops = flops;
  if (!trial.with_peers) return results;

  const auto n = static_cast<int>(trial.n);
  const auto factor = host_array(trial.n, trial.n);
  std::vector<double> scales(n);
  std::vector<double> work(3 * trial.n);
  std::vector<lapack_int> integers(n);
  const double seconds = seconds_per_call(trial, flops, [&] {
    char equilibrated = 'N';
    std::array<double, 3> figures{};
    LAPACKE_dposvx_work(LAPACK_COL_MAJOR, 'E', 'L', n, 1, array.get(), n, factor.get(), n, &equilibrated,
                        scales.data(), b.data(), n, x.data(), n, figures.data(), &figures[1], &figures[2],
                        work.data(), integers.data());
  });
  results.push_back({"OpenBLAS dposvx", seconds, a.backward_error(x)});
  return results;
}

std::vector<Measurement> solve_with_lu(Trial trial) {
  trial.runtime.gpus = 0;
  const TestMatrix a = TestMatrix::unsymmetric(trial.n);
  const auto array = host_array(trial.n, trial.n);
  a.fill(array.get(), trial.n);
  const std::vector<double> b = a.right_hand_side();
  const double flops = 2 * std::pow(trial.n, 2);
  std::vector<double> x;
  std::vector<Measurement> results;
  {
    Runtime runtime(trial.runtime);
    const Lu<double> factor = lu(TileMatrix<double>::view(runtime, static_cast<const double*>(array.get()),
                                                          trial.n, trial.n, trial.n, {.tile = trial.tile}));
    results.push_back({"Tegula", seconds_per_call(trial, flops, [&] { x = solved(runtime, factor, b); })});
    results[0].error = a.backward_error(x);
    results[0].flops = flops;
  }
  if (!trial.with_peers) return results;

  const BlasThreads all(cores_for(trial));
  const auto n = static_cast<int>(trial.n);
  std::vector<lapack_int> pivots(n);
  LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, n, n, array.get(), n, pivots.data());
  const double seconds = seconds_per_call(trial, flops, [&] {
    x = b;
    LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', n, 1, array.get(), n, pivots.data(), x.data(), n);
  });
  results.push_back({"OpenBLAS dgetrs", seconds, a.backward_error(x)});
  return results;
}

const Matrix<double>::Sparse& list_of(const Matrix<double>& a) {
  if (const auto* list = std::get_if<Matrix<double>::Sparse>(&a.form)) return *list;
  throw InvalidInput(a.name + ": this is an array, and not a list of entries");
}

// Neither side converges, so the error is the difference between the residuals that they reach.
std::vector<Measurement> step_on_one_core(Trial trial) {
  constexpr int steps = 3000;
  trial.runtime.cpus = 1;
  trial.runtime.gpus = 0;
  const WorkFolder folder(trial.runtime.scratch);
  const std::string path = trial.matrix.empty() ? folder / "a.mtx" : trial.matrix;
  if (trial.matrix.empty()) {
    const CsrMatrix shifted = CsrMatrix::stencil(trial.n, 27).shifted(-4);
    MatrixFile::sparse(shifted.pattern(), shifted.values).write(path);
  }
  const Matrix<double> a = read_matrix(path).matrix<double>();
  const std::vector<double> b(a.n, 1);
  std::vector<double> x;
  TegulaTimer timer(trial);
  const EllMatrix<double> packed(timer.runtime(), list_of(a).pattern, list_of(a).values);
  Convergence reached;
  std::vector results{timer.measure([&] { x.assign(a.n, 0); },
                                    [&] {
                                      TileMatrix<double> answer = packed.view(x.data(), a.n, 1, a.n);
                                      try {
                                        reached =
                                            iterate(Krylov::gmres, packed, answer,
                                                    packed.view(b.data(), a.n, 1, a.n), {}, {1e-30, steps});
                                      } catch (const NotConverged& stop) {
                                        reached = stop.convergence();
                                      }
                                    })};
  results[0].details["iterations"] = reached.iterations;
  if (!trial.with_peers || !python_has("scipy")) return results;
  const auto [seconds, residual] = timed_in_python(
      trial, folder,
      "import numpy, scipy.io, scipy.sparse.linalg\na = scipy.io.mmread(sys.argv[1]).tocsr()\nb = "
      "numpy.ones(a.shape[0])",
      fmt::format("x, _ = scipy.sparse.linalg.gmres(a, b, rtol=1e-30, restart=30, maxiter={})",
                  (reached.iterations + 29) / 30),
      "numpy.linalg.norm(b - a @ x) / numpy.linalg.norm(b)", {path});
  // Ours works on equilibrated rows, so only where they are of one size do both reach the same.
  results.push_back(
      {"SciPy's gmres", seconds, trial.matrix.empty() ? std::abs(residual - reached.residual) : 0});
  results[0].details["residual"] = reached.residual;
  results[0].details["residual_of_peer"] = residual;
  return results;
}

std::vector<Measurement> check_sparse(const Trial& trial) {
  constexpr int allowed = 12;
  const CsrMatrix a = CsrMatrix::stencil(trial.n, 7);
  const std::vector<double> b = a.random_vector();
  std::vector<double> x;
  const Runtime runtime(trial.runtime);
  std::vector<double> checks;
  std::vector<double> solves;
  median_seconds(
      trial, [] {},
      [&] {
        const StageSeconds stages =
            solve(Matrix<double>::sparse(a.pattern(), a.values.data()), b, x, {.tile = trial.tile})
                .stage_seconds;
        checks.push_back(stages.checks);
        solves.push_back(stages.solve);
      });
  double error = 0;
  const double product = median_seconds(
      trial, [] {}, [&] { error = a.residual(x, b); });
  return {{"Tegula", median_after_first(checks), error},
          {fmt::format("{} solves and products", allowed), allowed * (median_after_first(solves) + product)}};
}

}  // namespace

std::vector<Case> checked_cases() {
  return {{"solve-small",
           "a checked solve with a small definite matrix, on one core",
           {50},
           false,
           {{50, 0.7}},
           solve_small},
          {"lu-solve",
           "an unchecked solve with a dense LU, on the cores",
           {1000},
           false,
           {{1000, 0.7}},
           solve_with_lu,
           largest_error_of_lu},
          {.name = "gmres-cpu",
           .description = "3000 steps of GMRES on one core, for an indefinite stencil or --matrix",
           .sizes = {9261},
           .targets = {{9261, 1}},
           .run = step_on_one_core,
           .largest_error = 1e-3,
           .takes_matrix = true},
          {"checks-sparse",
           "the checks alone of a sparse solve, for the 7-point stencil",
           {64000},
           false,
           {{64000, 1}},
           check_sparse,
           1e-12}};
}

}  // namespace tegula::detail
