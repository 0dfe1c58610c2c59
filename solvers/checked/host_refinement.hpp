#pragma once

// Iterative refinement of answers that every rank holds whole.

#include "solvers/checked/scaled_matrix.hpp"

namespace tegula::detail {

template <class T>
struct Refined {
  std::vector<T> residual;
  BackwardErrors errors;
  int steps = 0;
  /// Whether no row is left with an error that the norms could hide.
  bool is_even = true;
};

/// Zeros the entries of a residual that are only this share of b's. In a penalty's row they are rounding
/// errors, but so large that a solve's own errors from them would swamp the other rows at every step.
template <class T>
void drop_rounding_errors(std::vector<T>& r, const std::vector<T>& b, double share) {
  for (std::size_t k = 0; k < r.size(); ++k) r[k] = std::abs(r[k]) <= share * std::abs(b[k]) ? T{} : r[k];
}

/// Corrects x until its backward errors are within the bound, and throws if ten steps leave a required one
/// above. In an uneven system it goes on while the componentwise error falls.
template <class T>
Refined<T> refine_on_host(const ScaledMatrix<T>& a, const HostSolve<T>& solve, const std::vector<T>& b,
                          std::vector<T>& x, double bound);

/// The same to T's own bound, and with b and x scaled into range meanwhile. It also throws if the scaling may
/// hide an error in all digits of x.
template <class T>
Refined<T> refine_in_range(const ScaledMatrix<T>& a, const HostSolve<T>& solve, std::vector<T> b,
                           std::vector<T>& x);

}  // namespace tegula::detail
