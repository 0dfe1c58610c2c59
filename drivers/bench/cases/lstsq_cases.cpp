#include "drivers/bench/cases/lstsq_cases.hpp"

#include <cblas.h>

#include <numbers>
#include <random>

#include "codelets/blas/lapack.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

std::vector<Measurement> fit_on_cores(const Trial& trial, const FitProblem& problem) {
  const auto m = static_cast<int>(problem.m);
  const auto n = static_cast<int>(problem.n);
  const std::shared_ptr<double> a = host_array(m, n);
  const std::shared_ptr<double> other = host_array(m, n);
  std::vector<double> b(m);
  {
    const BlasThreads threads(cores_for(trial));
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal;
    std::generate_n(other.get(), problem.m * n, [&] { return normal(random); });
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, n, 1, other.get(), m, problem.mixing.data(),
                n, 0, a.get(), m);
    cblas_dgemv(CblasColMajor, CblasNoTrans, m, n, 1, a.get(), m, problem.x.data(), 1, 0, b.data(), 1);
  }
  Trial on_cores = trial;
  on_cores.runtime.gpus = 0;
  std::vector<double> x(n);
  std::vector results{measure_fit(on_cores, problem, a.get(), b.data(), x.data())};
  results[0].error = problem.error_of(x);
  if (!trial.with_peers) return results;

  const BlasThreads threads(cores_for(trial));
  double length = 0;
  LAPACKE_dgels_work(LAPACK_COL_MAJOR, 'N', m, n, 1, other.get(), m, b.data(), m, &length, -1);
  std::vector<double> work(static_cast<std::size_t>(length));
  const double seconds = median_seconds(
      trial,
      [&] {
        std::copy_n(a.get(), problem.m * n, other.get());
        x = b;
      },
      [&] {
        LAPACKE_dgels_work(LAPACK_COL_MAJOR, 'N', m, n, 1, other.get(), m, x.data(), m, work.data(),
                           static_cast<int>(length));
      });
  results.push_back({"OpenBLAS dgels", seconds, problem.error_of(x), problem.tolerance});
  return results;
}

}  // namespace

FitProblem::FitProblem(Index rows, Index columns, double condition)
    : m(rows), n(std::clamp<Index>(rows / 4, 1, columns)), tolerance(1e-14 * condition), mixing(n * n), x(n) {
  const auto size = static_cast<double>(n);
  std::vector<double> first_column(n);
  for (Index k = 0; k < n; ++k) {
    const double eigenvalue = std::pow(condition, -2 * static_cast<double>(std::min(k, n - k)) / size);
    for (Index i = 0; i < n; ++i)
      first_column[i] +=
          eigenvalue * std::cos(2 * std::numbers::pi * static_cast<double>(i * k % n) / size) / size;
  }
  for (Index k = 0; k < n * n; ++k) mixing[k] = first_column[(k % n + n - k / n) % n];
  std::mt19937_64 random(2);
  for (double& entry : x) entry = std::uniform_real_distribution(-1.0, 1.0)(random);
}

double FitProblem::error_of(const std::vector<double>& found) const {
  double squares = 0;
  for (Index i = 0; i < n; ++i) squares += std::pow(found[i] - x[i], 2);
  return std::sqrt(squares) / cblas_dnrm2(static_cast<int>(n), x.data(), 1);
}

Measurement measure_fit(const Trial& trial, const FitProblem& problem, const double* a, const double* b,
                        double* x) {
  TegulaTimer timer(trial);
  LstsqReport report;
  Measurement result = timer.measure([] {},
                                     [&] {
                                       report = lstsq(Matrix<double>::rectangular(a, problem.m, problem.n),
                                                      {b}, {x}, {.tile = trial.tile});
                                     });
  result.tolerance = problem.tolerance;
  result.details.update({{"columns", problem.n},
                         {"method", words::name_in(words::lstsq_method_names, report.method)},
                         {"condition", report.condition},
                         {"checks", report.refinement_steps},
                         {"factor_seconds", report.stage_seconds.factor},
                         {"checks_seconds", report.stage_seconds.checks}});
  return result;
}

std::vector<Case> fit_cases(const Case& like, Index columns, std::pair<double, double> targets,
                            std::vector<Measurement> (*run)(const Trial&, const FitProblem&)) {
  std::vector cases{like, like};
  cases[1].name += "-hard";
  cases[1].description = "the same at a condition of 1e12, in place of 1e4";
  for (const bool is_hard : {false, true}) {
    Case& one = cases[is_hard ? 1 : 0];
    one.targets = {{like.sizes[0], is_hard ? targets.second : targets.first}};
    one.run = [=](const Trial& trial) {
      return run(trial, FitProblem(trial.n, columns, is_hard ? 1e12 : 1e4));
    };
  }
  return cases;
}

std::vector<Case> lstsq_cases() {
  return fit_cases(
      {"lstsq-cpu", "checked least squares with 500 columns, on the cores alone", {200'000}, false, {}, {}},
      500, {3, 1.3}, fit_on_cores);
}

}  // namespace tegula::detail
