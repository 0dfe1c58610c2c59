#include <cblas.h>
#include <lapacke.h>

#include "tegula/core/machine.hpp"
#include "tegula/drivers/bench/case.hpp"
#include "tegula/drivers/bench/test_matrix.hpp"

namespace tegula::detail {
namespace {

std::vector<Measurement> factor_on_cores(Trial trial) {
  trial.runtime.gpus = 0;
  const TestMatrix a(trial.n);
  const auto array = host_array(trial.n);
  const auto reset = [&] { a.fill(array.get()); };
  std::vector results{measure_tegula(trial, array.get(), nullptr, reset)};
  results[0].backward_error = a.backward_error_of_factor(array.get());
  if (!trial.with_peers) return results;

  const int threads_before = openblas_get_num_threads();
  openblas_set_num_threads(
      trial.runtime.cpus.value_or(static_cast<int>(survey_machine().usable_cores.size())));
  const auto n = static_cast<int>(trial.n);
  const double seconds =
      median_seconds(trial, reset, [&] { LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, array.get(), n); });
  openblas_set_num_threads(threads_before);
  results.push_back({"OpenBLAS dpotrf", seconds, a.backward_error_of_factor(array.get())});
  return results;
}

}  // namespace

std::vector<Case> cpu_cases() {
  return {{"dense-cpu", "factor on the cores alone", {8192, 16384}, false, 1.05, 16384, factor_on_cores}};
}

}  // namespace tegula::detail
