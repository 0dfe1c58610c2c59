#pragma once

// What a Gaussian process needs of A⁻¹ beside its weights, from a dense factor or from ULV.

#include "solvers/expert/stages.hpp"
#include "solvers/hierarchical/kernel_source.hpp"
#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

template <class T>
class UlvSolver;

/// For a matrix B: the trace of A⁻¹ B, and the sum of wᵀ B w over the columns of the weights.
struct GradientTerm {
  Estimate trace;
  double form = 0;
};

struct GradientTerms {
  /// For A's derivative by the logarithm of each length.
  std::vector<GradientTerm> lengths;
  /// The traces for the diagonal matrix of the nuggets, and for I.
  Estimate of_nuggets;
  Estimate of_identity;
};

/// What is added to each entry of the diagonal.
std::vector<double> nuggets_of(const KernelSource<double>& a);

/// From the tiles of A's inverse.
GradientTerms gradient_terms(const KernelSource<double>& a, const Tiles<double>& inverse,
                             const std::vector<double>& weights);
/// From probes.
GradientTerms gradient_terms(const KernelSource<double>& a, UlvSolver<double>& solver,
                             const std::vector<double>& weights);

/// The variance less kᵀ A⁻¹ k, for the covariances k of each point that `both` has after A's own, from A's
/// Cholesky factor.
std::vector<double> posterior_variances(const KernelSource<double>& both, const TileMatrix<double>& factor);
/// The same by ULV.
std::vector<double> posterior_variances(const KernelSource<double>& both, UlvSolver<double>& solver,
                                        const ProgressCallback& progress);

}  // namespace tegula::detail
