// Solves in mixed precision, from a matrix and a vector on the GPU to the refined answer there.

#include "drivers/bench/case.hpp"
#include "drivers/bench/problems/stored_matrix.hpp"
#include "drivers/cli/commands.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

// Past this, DHgesv's 32-bit sizes cannot count the entries.
constexpr Index largest_for_dhgesv = 46340;

// `solve` gives its factor back, which is freed when the clock has stopped, as the peer's workspaces are.
Measurement by_tegula(const Trial& trial, StoredMatrix& stored, const auto& solve,
                      Structure structure = Structure::hermitian_lower) {
  TegulaTimer timer(on_one_gpu(trial));
  const double* array = stored.peer().array();
  const Index n = trial.n;
  std::optional<std::invoke_result_t<decltype(solve), TileMatrix<double>, TileMatrix<double>&>> factor;
  const auto reset = [&] {
    factor.reset();
    stored.reset();
  };
  Measurement result = timer.measure(reset, [&] {
    auto b = TileMatrix<double>::view(timer.runtime(), stored.peer().vector(), n, 1, n, {.tile = trial.tile});
    factor = solve(TileMatrix<double>::view(timer.runtime(), array, n, n, n, {structure, trial.tile}), b);
    b.wait();
  });
  factor.reset();
  result.error = stored.backward_error();
  return result;
}

Measurement by_cusolver(const Trial& trial, StoredMatrix& stored) {
  const auto solve = [&peer = stored.peer()] {
    peer.factor();
    peer.solve();
    peer.wait();
  };
  return {"Xpotrf and Xpotrs",
          median_seconds(
              trial, [&] { stored.reset(); }, solve),
          stored.backward_error()};
}

// It may overwrite both triangles, so it gets an array of its own.
Measurement by_dhgesv(const Trial& trial, StoredMatrix& stored) {
  CusolverPeer peer(trial.n);
  const auto copy = [](double* to, const double* from, Index count) {
    check(cudaMemcpy(to, from, count * sizeof(double), cudaMemcpyDefault));
    check(cudaDeviceSynchronize());
  };
  stored.reset();
  const auto reset = [&] {
    copy(peer.array(), stored.peer().array(), trial.n * trial.n);
    copy(peer.vector(), stored.peer().vector(), trial.n);
  };
  int steps = 0;
  const double seconds = median_seconds(trial, reset, [&] {
    steps = peer.solve_by_dhgesv();
    peer.wait();
  });
  copy(stored.peer().vector(), peer.vector(), trial.n);
  return {steps < 0 ? "DHgesv, fell back" : "DHgesv", seconds, stored.backward_error(),
          std::sqrt(static_cast<double>(trial.n)) * std::numeric_limits<double>::epsilon()};
}

Measurement by_mixed(const Trial& trial, StoredMatrix& stored, Structure structure) {
  Refinement outcome;
  const auto solve = [&](TileMatrix<double> a, TileMatrix<double>& b) {
    MixedFactorization<double> factor =
        structure == Structure::general ? mixed_lu(std::move(a)) : mixed_cholesky(std::move(a));
    outcome = factor.solve(b);
    return factor;
  };
  Measurement result = by_tegula(trial, stored, solve, structure);
  result.details.update({{"iterations", outcome.iterations},
                         {"shift", outcome.shift},
                         {"fallback", cli::name_in(cli::fallback_names, outcome.fallback)}});
  return result;
}

std::vector<Measurement> solve_mixed(const Trial& trial, StoredMatrix stored) {
  std::vector results{by_mixed(trial, stored, Structure::hermitian_lower)};
  if (trial.with_peers) results.push_back(by_cusolver(trial, stored));
  return results;
}

std::vector<Measurement> solve_gram(const Trial& trial) {
  StoredMatrix stored = StoredMatrix::gram(trial.n);
  std::vector results = solve_mixed(trial, stored);
  if (!trial.with_peers) return results;
  Trial once = trial;
  once.repeats = 1;
  once.trace.clear();
  results.push_back(by_tegula(once, stored, [](TileMatrix<double> a, TileMatrix<double>& b) {
    Cholesky<double> factor = cholesky(std::move(a));
    factor.solve(b);
    return factor;
  }));
  results.back().name = "Tegula in double";
  results[0].details["memory_beside_double"] = results[0].gpu_bytes / results.back().gpu_bytes;
  if (trial.n <= largest_for_dhgesv) results.push_back(by_dhgesv(trial, stored));
  return results;
}

std::vector<Measurement> solve_by_lu(const Trial& trial) {
  StoredMatrix stored = StoredMatrix::gram(trial.n);
  std::vector results{by_mixed(trial, stored, Structure::general)};
  if (!trial.with_peers) return results;
  if (trial.n <= largest_for_dhgesv) results.push_back(by_dhgesv(trial, stored));
  Trial untraced = trial;
  untraced.trace.clear();
  const auto solve = [](TileMatrix<double> a, TileMatrix<double>& b) {
    Lu<double> factor = lu(std::move(a));
    factor.solve(b);
    return factor;
  };
  results.push_back(by_tegula(untraced, stored, solve, Structure::general));
  results.back().name = "Tegula in double";
  return results;
}

// `solve` on the whole array, with the reports of all its runs.
Measurement by_checked_solve(const Trial& trial, StoredMatrix& stored, Precision precision,
                             std::vector<Report>& reports) {
  TegulaTimer timer(on_one_gpu(trial));
  Measurement result =
      timer.measure([&] { stored.reset(); },
                    [&] {
                      reports.push_back(solve(
                          Matrix<double>::dense(stored.peer().array(), trial.n), {stored.peer().vector()},
                          {stored.peer().vector()},
                          {.precision = precision, .arithmetic = trial.arithmetic, .tile = trial.tile}));
                    });
  result.error = stored.backward_error();
  const Report& last = reports.back();
  result.details.update({{"precision", cli::name_in(cli::precision_names, last.precision)},
                         {"arithmetic", cli::name_in(cli::arithmetic_names, last.arithmetic)},
                         {"digits", last.digits.value_or(0)},
                         {"analysis_seconds", last.stage_seconds.analysis},
                         {"factor_seconds", last.stage_seconds.factor},
                         {"solve_seconds", last.stage_seconds.solve},
                         {"check_seconds", last.stage_seconds.checks}});
  return result;
}

std::vector<Measurement> solve_by_default(const Trial& trial, StoredMatrix stored) {
  std::vector<Report> reports;
  std::vector results{by_checked_solve(trial, stored, Precision::automatic, reports)};
  if (trial.with_peers) results.push_back(by_cusolver(trial, stored));
  return results;
}

std::vector<Measurement> check_in_double(const Trial& trial) {
  StoredMatrix stored = StoredMatrix::covariance(trial.n);
  std::vector<Report> reports;
  Measurement checks = by_checked_solve(trial, stored, Precision::full, reports);
  const auto median_of = [&](double StageSeconds::*stage) {
    std::vector<double> times(reports.size());
    std::ranges::transform(reports, times.begin(),
                           [&](const Report& report) { return report.stage_seconds.*stage; });
    return median_after_first(times);
  };
  checks.seconds = median_of(&StageSeconds::checks);
  checks.flops = 0;
  return {checks, {"its factorization", median_of(&StageSeconds::factor)}};
}

}  // namespace

std::vector<Case> mixed_gpu_cases() {
  const auto covariance = [](const Trial& trial) {
    return solve_mixed(trial, StoredMatrix::covariance(trial.n));
  };
  const auto spectrum = [](const Trial& trial) {
    return solve_mixed(trial, StoredMatrix::with_condition(trial.n, trial.condition));
  };
  const auto hopeless = [](const Trial& trial) {
    return solve_mixed(trial, StoredMatrix::with_condition(trial.n, 1e12));
  };
  return {{"solve-gpu",
           "a checked solve with all defaults, for a covariance in a device array",
           {32768, 65536},
           true,
           {{65536, 3.5}},
           [](const Trial& trial) { return solve_by_default(trial, StoredMatrix::covariance(trial.n)); }},
          {"solve-hard",
           "the same with evenly spread eigenvalues and a condition of 1e10",
           {65536},
           true,
           {{65536, 1.25}},
           [](const Trial& trial) {
             return solve_by_default(trial, StoredMatrix::with_condition(trial.n, 1e10));
           }},
          {"checks-gpu",
           "the checks alone of that in full precision",
           {16384, 32768},
           true,
           {{16384, 4}, {32768, 4}},
           check_in_double},
          {"mixed-gram",
           "solve in mixed precision with a Gram matrix of condition 100",
           {8192, 16384, 32768, 65536},
           true,
           {{32768, 3.5}, {65536, 5}},
           solve_gram},
          {"mixed-covariance",
           "the same with an exponential covariance",
           {65536},
           true,
           {{65536, 2}},
           covariance},
          {"mixed-spectrum",
           "the same with evenly spread eigenvalues and any --condition",
           {32768},
           true,
           {},
           spectrum},
          {"mixed-fallback", "that at condition 1e12", {32768}, true, {{32768, 0.65}}, hopeless},
          {"mixed-lu",
           "solve with the Gram matrix by LU in mixed precision",
           {16384, 32768},
           true,
           {},
           solve_by_lu}};
}

}  // namespace tegula::detail
