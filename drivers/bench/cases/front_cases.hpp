#pragma once

// Sparse direct solves, each phase alone. A row's time is that of the factorization, and the other phases are
// among its details.

#include "drivers/bench/peers/direct_peers.hpp"

namespace tegula::detail {

/// Where the values and the right-hand side are for Tegula.
struct DirectArrays {
  const double* values = nullptr;
  double* x = nullptr;
  /// Sets x to b, and gives x.
  std::function<void()> reset;
  std::function<std::vector<double>()> answer;
};

Measurement measure_fronts(const Trial& trial, const CsrMatrix& a, const std::vector<double>& b,
                           const DirectArrays& arrays, bool with_inverse = true);
std::vector<Measurement> beside_peer(Measurement ours, const std::optional<DirectRun>& peer,
                                     const CsrMatrix& a, const std::vector<double>& b);

/// LDL or LU, with its matching and its weights, from host memory. Given arrays, it also times the passes
/// of a solve alone, which then have no weights.
Measurement measure_pivoted_fronts(const Trial& trial, Method method, const CsrMatrix& a,
                                   const std::vector<double>& b, const DirectArrays* arrays = nullptr);

/// On the cores, from host memory.
Measurement measure_fronts(Trial trial, const CsrMatrix& a, bool with_inverse = true);

}  // namespace tegula::detail
