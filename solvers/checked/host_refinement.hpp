#pragma once

// Iterative refinement of answers that every rank holds whole.

#include "solvers/checked/scaled_matrix.hpp"

namespace tegula::detail {

/// Where refinement stands.
template <class T>
struct Refining {
  std::vector<T> residual;
  int steps = 0;
  /// The largest entry in each column of the last correction.
  std::vector<double> changes = {};
};

/// Adds solve(b − A x) to x until `is_done`, which first sees x as it comes. Entries of a residual that are
/// only `rounding` times b's count as zero. In a penalty's row they are rounding errors, but so large that a
/// solve's own errors from them would swamp the other rows at every step.
template <class T>
Refining<T> refine_until(const std::function<bool(const Refining<T>&)>& is_done, const HostMatrix<T>& a,
                         const HostSolve<T>& solve, const std::vector<T>& b, std::vector<T>& x,
                         double rounding = 0);

template <class T>
struct Refined : Refining<T> {
  BackwardErrors errors;
  /// Whether no row is left with an error that the norms could hide.
  bool is_even = true;
};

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
