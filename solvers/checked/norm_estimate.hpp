#pragma once

#include <functional>
#include <vector>

#include "tegula/types.hpp"

namespace tegula::detail {

/// diag(left) op(A)⁻¹ diag(right), with a weight for each row.
struct WeightedInverse {
  std::vector<double> left;
  bool adjoint = false;
  std::vector<double> right;

  /// ‖A‖ A⁻¹, whose norm is the condition number. Neither side has all of ‖A‖, or it could overflow on the
  /// way.
  static WeightedInverse relative_to(double norm, Index n);
};

/// A factor by which the norm of `known` bounds that of the other, and exceeds it by no more than `slack`
/// times. It is infinite if their weights are too unlike for that.
double largest_ratio(const WeightedInverse& other, const WeightedInverse& known, double slack);

/// Overwrites columns, which stand one after the other, with op(A)⁻¹ times them.
template <class T>
using HostSolve = std::function<void(std::vector<T>& columns, Op op)>;

enum class Search {
  /// From two starts, in some five solves. A bound is seldom under a third of the norm.
  thorough,
  /// From one start, in two solves if all inverses agree in `adjoint`. A bound is seldom under a tenth.
  quick
};

/// Lower bounds of their 1-norms by Hager's method. All share their solves. A bound is infinite if a solve
/// overflows.
template <class T>
std::vector<double> estimate_norms(const std::vector<WeightedInverse>& inverses, const HostSolve<T>& solve,
                                   Search search = Search::thorough);

}  // namespace tegula::detail
