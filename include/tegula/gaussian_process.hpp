#pragma once

/// \file
/// Likelihoods and predictions of a Gaussian process.

#include <memory>
#include <span>
#include <vector>

#include "tegula/report.hpp"

namespace tegula {

/// The derivatives of a Gaussian process's log-likelihood. A dense factor gives them to rounding, which the
/// errors bound. ULV estimates them from random probes, and each error is then five standard errors.
struct LikelihoodGradient {
  /// The derivative by KernelFormula::length, or one by each of KernelFormula::lengths.
  std::vector<Estimate> lengths;
  /// The derivative by KernelFormula::variance.
  Estimate variance;
  /// The derivative by KernelFormula::diagonal, the nugget that is added to every diagonal entry.
  Estimate diagonal;
};

/// Observations y of a Gaussian process with mean zero and the covariance matrix A. Subtract any mean or
/// trend from y first.
///
/// All calls wait, are collective on several ranks, and throw as solve() does. One thread may use it at a
/// time.
class TEGULA_EXPORT GaussianProcess {
 public:
  /// Factors A and solves A w = y. `y` may hold several columns, one after the other, which are independent
  /// replicates.
  ///
  /// Throws InvalidInput unless the kernel is a covariance (see is_covariance()), nothing negative is added
  /// to its diagonal, and the options ask for full precision and for the method `automatic`, `cholesky` or
  /// `ulv`.
  GaussianProcess(const KernelMatrix<double>& a, std::vector<double> y, const SolveOptions& options = {});
  /// Moves from `other`, which can then only be destroyed or assigned to.
  GaussianProcess(GaussianProcess&& other) noexcept;
  /// Replaces this object by moving from `other`.
  GaussianProcess& operator=(GaussianProcess&& other) noexcept;
  ~GaussianProcess();

  /// The weights w = A⁻¹ y, laid out as y.
  [[nodiscard]] const std::vector<double>& weights() const;
  /// Gives the log-likelihood −(yᵀ A⁻¹ y + log det A + n log 2π) / 2, summed over the columns of y. From a
  /// dense factor its only error is rounding, which grows with the condition number.
  [[nodiscard]] Estimate log_likelihood();
  /// Gives the derivatives of the log-likelihood by the kernel's parameters. A dense factor is overwritten by
  /// A's inverse for this, so call standard_errors() first if you want both.
  [[nodiscard]] LikelihoodGradient gradient();

  /// Gives the predicted means at new points, with a column for each column of y. The coordinates are laid
  /// out as in the KernelMatrix. If both sets of points are large, the product is compressed to a relative
  /// error of 1e-6 in the 2-norm.
  [[nodiscard]] std::vector<double> means(std::span<const double> coordinates);
  /// Gives the standard errors of the predictions at new points, without the noise. For a new observation,
  /// add its nugget to the square.
  ///
  /// Each point takes a solve. So this throws OutOfResources if no dense factor fits and the number of new
  /// points times that of old ones is over 1e11.
  [[nodiscard]] std::vector<double> standard_errors(std::span<const double> coordinates);

  /// The report on the weights and the log-determinant, with the times of all calls so far.
  [[nodiscard]] const Report& report() const;

 private:
  class State;
  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace tegula
