#include <fmt/format.h>

#include "drivers/bench/cases/lstsq_cases.hpp"
#include "drivers/bench/problems/device_vector.hpp"
#include "drivers/bench/problems/stored_matrix.hpp"

namespace tegula::detail {
namespace {

/// A and b in device memory, and a copy of each for cuSOLVER to overwrite.
class ResidentFit {
 public:
  explicit ResidentFit(const FitProblem& problem)
      : m_(static_cast<int>(problem.m)),
        n_(static_cast<int>(problem.n)),
        ours_(allocate_on_gpu(bytes())),
        theirs_(allocate_on_gpu(bytes())),
        taus_(allocate_on_gpu(n_ * sizeof(double))) {
    constexpr double one = 1;
    constexpr double zero = 0;
    const DeviceVector mixing(problem.mixing);
    const DeviceVector x(problem.x);
    fill_gaussian(copy(), problem.m * n_, 0);
    check(cublasDgemm(vendor_.blas(), CUBLAS_OP_N, CUBLAS_OP_N, m_, n_, n_, &one, copy(), m_, mixing.data(),
                      n_, &zero, a(), m_));
    check(cublasDgemv(vendor_.blas(), CUBLAS_OP_N, m_, n_, &one, a(), m_, x.data(), 1, &zero, b(), 1));
    vendor_.wait();
  }

  [[nodiscard]] double* a() const { return static_cast<double*>(ours_.get()); }
  [[nodiscard]] double* b() const { return a() + Index{m_} * n_; }

  void reset() const {
    check(cudaMemcpyAsync(copy(), a(), bytes(), cudaMemcpyDefault, vendor_.stream()));
    vendor_.wait();
  }
  void run_cusolver(bool factors, bool solves) {
    auto* taus = static_cast<double*>(taus_.get());
    if (factors) vendor_.geqrf(copy(), m_, n_, taus);
    if (solves) vendor_.solve_by_qr(copy(), m_, n_, taus, copy() + Index{m_} * n_);
    vendor_.wait();
  }
  [[nodiscard]] std::vector<double> cusolvers_answer() const {
    std::vector<double> x(n_);
    check(cudaMemcpy(x.data(), copy() + Index{m_} * n_, n_ * sizeof(double), cudaMemcpyDefault));
    return x;
  }

 private:
  [[nodiscard]] std::size_t bytes() const { return sizeof(double) * m_ * (n_ + 1); }
  [[nodiscard]] double* copy() const { return static_cast<double*>(theirs_.get()); }

  int m_;
  int n_;
  Owned<void*> ours_;
  Owned<void*> theirs_;
  Owned<void*> taus_;
  Vendor vendor_;
};

std::vector<Measurement> fit_on_gpu(const Trial& trial, const FitProblem& problem) {
  ResidentFit fit(problem);
  const DeviceVector x{std::vector<double>(problem.n)};
  std::vector results{measure_fit(on_one_gpu(trial), problem, fit.a(), fit.b(), x.data())};
  results[0].error = problem.error_of(x.downloaded());
  if (!trial.with_peers) return results;
  const double seconds = median_seconds(
      trial, [&] { fit.reset(); }, [&] { fit.run_cusolver(true, true); });
  results.push_back(
      {"geqrf, ormqr and trsm", seconds, problem.error_of(fit.cusolvers_answer()), problem.tolerance});
  return results;
}

std::vector<Measurement> qr_on_gpu(const Trial& trial) {
  FitProblem problem(4 * trial.n, trial.n, 1);
  problem.m = trial.n;
  // A square Gaussian matrix has a condition of a few n.
  problem.tolerance *= 100 * static_cast<double>(trial.n);
  ResidentFit fit(problem);
  std::vector<Measurement> results;
  {
    TegulaTimer timer(on_one_gpu(trial));
    std::optional<Qr<double>> factor;
    results.push_back(timer.measure(
        [&] { factor.reset(); },
        [&] { factor.emplace(Matrix<double>::dense(fit.a(), trial.n), LstsqOptions{.tile = trial.tile}); }));
    std::vector<double> x(trial.n);
    if (factor) factor->solve({fit.b()}, {x.data()});
    results[0].error = problem.error_of(x);
    results[0].tolerance = problem.tolerance;
  }
  if (!trial.with_peers) return results;
  const double seconds = median_seconds(
      trial, [&] { fit.reset(); }, [&] { fit.run_cusolver(true, false); });
  fit.run_cusolver(false, true);
  results.push_back(
      {"cusolverDnXgeqrf", seconds, problem.error_of(fit.cusolvers_answer()), problem.tolerance});
  return results;
}

}  // namespace

std::vector<Case> lstsq_gpu_cases() {
  std::vector<Case> cases;
  const auto add = [&](Index rows, Index columns, std::pair<double, double> targets) {
    const Case like{fmt::format("lstsq-{}", columns),
                    fmt::format("checked least squares with a device array of {} columns", columns),
                    {rows},
                    true,
                    {},
                    {}};
    std::ranges::move(fit_cases(like, columns, targets, fit_on_gpu), std::back_inserter(cases));
  };
  add(1 << 20, 256, {5, 1.8});
  add(1 << 20, 1024, {4, 1.8});
  add(1 << 17, 4096, {3, 1.1});
  cases.push_back(
      {"qr-gpu", "the QR factor of a square device array", {16384}, true, {{16384, 1}}, qr_on_gpu});
  return cases;
}

}  // namespace tegula::detail
