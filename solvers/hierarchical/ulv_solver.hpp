#pragma once

#include "core/base/stopwatch.hpp"
#include "solvers/hierarchical/checked_product.hpp"
#include "solvers/hierarchical/kernel_costs.hpp"
#include "solvers/hierarchical/ulv_factor.hpp"

namespace tegula::detail {

/// What ends a solve: the options' residual, or about six digits of x besides.
enum class Aim { residual, digits };

/// What stands behind a Ulv: a factor M, and a checked product with A. All its calls wait.
template <class T>
class UlvSolver {
 public:
  /// The higher ranks that it tries are to take at most `most_seconds` in all, which some other method takes.
  UlvSolver(const KernelSource<T>& source, const UlvOptions& options, bool expects_log_determinant = false,
            double most_seconds = HUGE_VAL);

  [[nodiscard]] const std::shared_ptr<const Clustered<T>>& matrix() const { return a_; }
  [[nodiscard]] const UlvSummary& summary() const { return summary_; }
  [[nodiscard]] double log_determinant_of_factor() const { return factor_->log_determinant(); }
  [[nodiscard]] double reciprocal_condition();
  /// ‖z‖ / ‖M⁻¹ z‖ for a random z: the size of the many small eigenvalues, which magnify a product's error.
  [[nodiscard]] double typical_gain();

  KernelConvergence solve(const Tiles<T>& sides, const IterativeOptions& options, Aim aim);
  /// A times ones, by the product that will check such a solve.
  [[nodiscard]] std::vector<T> row_sums(const IterativeOptions& options, Aim aim);
  /// diagonal − kᴴ A⁻¹ k for each column, which are cut as the matrix's vectors. None may be negative. Throws
  /// NotConverged unless each is right to 2%, or to the rounding of the diagonal.
  [[nodiscard]] std::vector<double> schur_complements(const Tiles<T>& k, double diagonal);

  [[nodiscard]] Estimate log_determinant(std::optional<double> tolerance);
  /// Probes for A itself in place of M, once the log-determinant has brought the two close.
  [[nodiscard]] Probes<T> probes(std::uint64_t seed);

 private:
  struct Series;

  static void timed(double& seconds, const auto& work) {
    const Stopwatch watch;
    work();
    seconds += watch.seconds();
  }

  double norm();
  bool factor_with(const UlvOptions& options, double ceiling, bool samples_more);
  bool raise_rank(double factor = 2);
  void compress(const Fidelity& fidelity);
  /// Unless the product errs by about this times the length of x, or less.
  void compress_to(double error);
  /// ‖b‖ / ‖M⁻¹ b‖, in the column where that is least.
  double least_gain(const Tiles<T>& b);
  /// The residual that the steps are to reach, for a right-hand side with this gain.
  double tolerance_for(double gain, const IterativeOptions& options, Aim aim);

  std::optional<NotConverged> step_on(const Tiles<T>& x, const Tiles<T>& b, const IterativeOptions& options,
                                      Convergence& total);
  std::optional<NotConverged::Cause> iterate_on_product(const Tiles<T>& x, const Tiles<T>& b,
                                                        const IterativeOptions& options, Convergence& total);
  Residual<T> check(const Tiles<T>& x, const std::vector<T>& b, KernelConvergence& result);
  double refine(const Tiles<T>& x, const std::vector<T>& b, const IterativeOptions& options, Residual<T>& r,
                KernelConvergence& result);

  Series expand(std::uint64_t seed, double bound, bool seeks_outliers);
  /// Its error may be over the bound, and is infinite if a series did not converge.
  Estimate correction(double bound, int most_probes);
  double error_of_product(double bound);

  std::shared_ptr<const Clustered<T>> a_;
  KernelTimes times_;
  double most_seconds_;
  std::unique_ptr<const UlvFactor<T>> factor_;
  std::unique_ptr<CheckedProduct<T>> product_;
  UlvSummary summary_;
  std::optional<double> norm_;
  std::optional<double> typical_gain_;
  std::optional<Estimate> log_determinant_;
  bool can_rise_ = true;
};

}  // namespace tegula::detail
