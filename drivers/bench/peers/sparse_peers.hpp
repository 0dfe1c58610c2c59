#pragma once

// CG starts from zero, has no preconditioner, and takes exactly `steps` steps.

#include "drivers/bench/case.hpp"
#include "drivers/bench/problems/sparse_matrix.hpp"

namespace tegula::detail {

/// How long a peer took for one product or one step, and the vector that it ended with.
struct PeerRun {
  std::string name;
  double seconds = 0;
  std::vector<double> result;
};

PeerRun cg_by_eigen(const Trial& trial, const CsrMatrix& a, const std::vector<double>& b, int steps);

// Only in a build with CUDA.

/// CSR by its faster algorithm, and then sliced ELL if cuSPARSE has it and its indices suffice.
std::vector<PeerRun> products_by_cusparse(const Trial& trial, const CsrMatrix& a,
                                          const std::vector<double>& x, int count);
/// With the faster of CSR's algorithms, and no wait for a scalar.
PeerRun cg_by_cusparse(const Trial& trial, const CsrMatrix& a, const std::vector<double>& b, int steps);
/// In bytes a second, read and written.
double measure_copy_rate(const Trial& trial);

}  // namespace tegula::detail
