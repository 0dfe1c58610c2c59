#pragma once

// A Gaussian process with a mean of zero, over the checked solver. All calls wait, are collective, and throw
// as those of solver.hpp do.

#include <memory>
#include <span>
#include <vector>

#include "tegula/report.hpp"

namespace tegula {

/// The log-likelihood's derivatives. A dense factor gives them exactly, with errors of 0.
struct LikelihoodGradient {
  /// By the formula's length, or by each of its lengths.
  std::vector<Estimate> lengths;
  Estimate variance;
  /// By the nugget: what is added to every entry of the diagonal.
  Estimate diagonal;
};

/// Observations y with the covariance matrix A. One thread may use it at a time.
class TEGULA_EXPORT GaussianProcess {
 public:
  /// Solves A w = y. Several columns of y, which follow each other, are independent replicates. Throws
  /// InvalidInput unless `is_covariance` holds for the kernel, nothing negative is added to its diagonal, and
  /// the method is automatic, Cholesky or ULV, in full precision.
  GaussianProcess(const KernelMatrix<double>& a, std::vector<double> y, const SolveOptions& options = {});
  GaussianProcess(GaussianProcess&& other) noexcept;
  GaussianProcess& operator=(GaussianProcess&& other) noexcept;
  ~GaussianProcess();

  /// A⁻¹ y
  [[nodiscard]] const std::vector<double>& weights() const;
  /// −(yᵀ A⁻¹ y + log det A + n log 2π) / 2, summed over the columns.
  [[nodiscard]] Estimate log_likelihood();
  /// A dense factor gives way to A's inverse, so later standard errors factor again.
  [[nodiscard]] LikelihoodGradient gradient();

  /// At new points, whose coordinates are laid out as the first ones were; a column for each of y's.
  [[nodiscard]] std::vector<double> means(std::span<const double> coordinates);
  /// Those of the process at new points, without the noise. Each takes a solve, so this throws OutOfResources
  /// if no dense factor fits and the new points times the old ones are over 1e11.
  [[nodiscard]] std::vector<double> standard_errors(std::span<const double> coordinates);

  /// Of the weights and the log-determinant, with the times of all calls so far.
  [[nodiscard]] const Report& report() const;

 private:
  class State;
  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace tegula
