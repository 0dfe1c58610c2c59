#pragma once

// Sparse direct solves by other libraries. They are opened when they are needed, so that this program is not
// bound by their licences. Each gives nothing unless it was found for the build, and can be opened now.

#include <optional>

#include "core/base/stopwatch.hpp"
#include "drivers/bench/case.hpp"
#include "drivers/bench/problems/sparse_matrix.hpp"
#include "tegula/solve_options.hpp"

namespace tegula::detail {

/// A short analysis is timed as any phase is, and a long one once.
inline double time_analysis(const Trial& trial, const CsrMatrix& a, const std::function<void()>& reset,
                            const std::function<void()>& analyse) {
  if (a.values.size() < 4'000'000) return median_seconds(trial, reset, analyse);
  const Stopwatch watch;
  analyse();
  return watch.seconds();
}

struct DirectRun {
  std::string name;
  double analysis_seconds = 0;
  double factor_seconds = 0;
  double solve_seconds = 0;
  double entries = 0;
  std::vector<double> x = {};
};

/// With the best number of BLAS threads for each phase.
std::optional<DirectRun> by_cholmod(const Trial& trial, const CsrMatrix& a, const std::vector<double>& b);
/// Likewise, for LDL or LU.
std::optional<DirectRun> by_mumps(const Trial& trial, Method method, const CsrMatrix& a,
                                  const std::vector<double>& b);
/// On arrays in device memory, with its threads for the analysis.
std::optional<DirectRun> by_cudss(const Trial& trial, Method method, const CsrMatrix& a,
                                  const std::vector<double>& b);

}  // namespace tegula::detail
