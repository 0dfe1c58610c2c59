#pragma once

// Sparse Cholesky by other libraries. They are opened when they are needed, so that this program is not bound
// by their licences. Each gives nothing unless it was found for the build, and can be opened now.

#include <optional>

#include "drivers/bench/case.hpp"
#include "drivers/bench/problems/sparse_matrix.hpp"

namespace tegula::detail {

/// The analysis is timed once, and the others as a trial says.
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
/// On arrays in device memory, with its threads for the analysis.
std::optional<DirectRun> by_cudss(const Trial& trial, const CsrMatrix& a, const std::vector<double>& b);

}  // namespace tegula::detail
