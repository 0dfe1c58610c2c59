// Kernel matrices, from the points to the answer. b is A times a random x, and the error is the residual in
// all rows; both are by the exact kernel.

#include <numbers>
#include <random>
#include <thread>

#include "core/base/internals.hpp"
#include "core/device/cuda.hpp"
#include "drivers/bench/case.hpp"
#include "solvers/checked/backward_error.hpp"
#include "solvers/hierarchical/exact_rows.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

constexpr double kernel_tolerance = 1e-8;
// The next power of two does not fit an 80 GB card.
constexpr Index most_points_of_dense_peer = 65536;

struct Cloud {
  std::vector<double> coordinates;
  int dimensions = 0;
  KernelFormula formula;
};

Cloud covariance_in_square(Index n) {
  std::mt19937_64 random(1);
  std::vector<double> coordinates(2 * n);
  for (double& coordinate : coordinates) coordinate = std::uniform_real_distribution()(random);
  return {std::move(coordinates), 2, {.kernel = Kernel::exponential, .length = 0.1, .diagonal = 1e-4}};
}

Cloud on_sphere(Index n, double radius, const KernelFormula& formula) {
  std::mt19937_64 random(1);
  std::vector<double> coordinates;
  for (Index k = 0; k < n; ++k) {
    const double height = std::uniform_real_distribution(-radius, radius)(random);
    const auto across = std::polar(std::sqrt(radius * radius - height * height),
                                   std::uniform_real_distribution(0.0, 2 * std::numbers::pi)(random));
    coordinates.insert(coordinates.end(), {across.real(), across.imag(), height});
  }
  return {std::move(coordinates), 3, formula};
}

/// The most that is taken of the GPU while it exists. Temporaries come and go, so it has to look often.
class GpuWatch {
 public:
  explicit GpuWatch(double& least_free)
      : thread_([&least_free](const std::stop_token& stop) {
          for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(10)))
            least_free = std::min(least_free, free_gpu_bytes(0));
        }) {}

 private:
  std::jthread thread_;
};

// `solve` overwrites b, and may add to the details.
template <class T>
Measurement measure_kernel(const Trial& trial, const Cloud& cloud, const auto& solve) {
  const bool on_gpu = trial.runtime.gpus != 0;
  const double free_before = on_gpu ? free_gpu_bytes(0) : 0;
  double least_free = free_before;
  TegulaTimer timer(trial);
  const auto matrix = [&] {
    return KernelMatrix<T>(timer.runtime(), cloud.coordinates, cloud.dimensions, cloud.formula);
  };
  std::mt19937_64 random(2);
  std::vector<T> x(trial.n);
  for (T& entry : x) entry = std::normal_distribution()(random);
  const std::vector<T> b = exact_product(matrix(), x);
  Json details = Json::object();
  bool is_warm = false;
  Measurement result = timer.measure([&] { x = b; },
                                     [&] {
                                       std::optional<GpuWatch> watch;
                                       if (on_gpu && !std::exchange(is_warm, true)) watch.emplace(least_free);
                                       solve(timer.runtime(), matrix(), x, details);
                                     });
  std::vector<T> r = exact_product(matrix(), x);
  std::ranges::transform(b, r, r.begin(), std::minus{});
  result.error = worst_residual(r, trial.n, b, trial.n);
  result.gpu_bytes = free_before - least_free;
  result.details.update(details);
  return result;
}

template <class T>
Measurement by_ulv(const Trial& trial, const Cloud& cloud, bool with_log_determinant = false) {
  const SolveOptions options{
      .method = Method::ulv, .tolerance = kernel_tolerance, .with_log_determinant = with_log_determinant};
  return measure_kernel<T>(
      trial, cloud, [&](Runtime& /*runtime*/, const KernelMatrix<T>& a, std::vector<T>& b, Json& details) {
        const Report report = solve(Matrix<T>::kernel(a), b, b, options);
        const auto [in_force, of_factor, of_product, seconds] = report.compression.value_or(UlvSummary{});
        details = {{"iterations", report.convergence.value_or(Convergence{}).iterations},
                   {"factor_ranks", of_factor.ranks},
                   {"product_ranks", of_product.ranks},
                   {"builds", of_factor.builds + of_product.builds},
                   {"bytes", of_factor.bytes + of_product.bytes},
                   {"tree_seconds", seconds.tree},
                   {"bases_seconds", seconds.bases},
                   {"factor_seconds", seconds.factor},
                   {"compression_seconds", seconds.compression},
                   {"steps_seconds", seconds.steps},
                   {"check_seconds", seconds.check}};
        if (with_log_determinant)
          details.update({{"logdet", report.log_determinant.value_or(NAN)},
                          {"logdet_error", report.log_determinant_error},
                          {"logdet_seconds", seconds.log_determinant}});
      });
}

std::vector<Measurement> covariance_beside_dense(const Trial& trial) {
  const Cloud cloud = covariance_in_square(trial.n);
  std::vector results{by_ulv<double>(trial, cloud)};
  if (!trial.with_peers || trial.n > most_points_of_dense_peer) return results;
  results.push_back(measure_kernel<double>(
      trial, cloud,
      [&](Runtime& runtime, const KernelMatrix<double>& a, std::vector<double>& x, Json& /*details*/) {
        auto b = TileMatrix<double>::view(runtime, x.data(), trial.n, 1, trial.n);
        cholesky(a.dense({Structure::hermitian_lower, trial.tile})).solve(b);
        b.wait();
      }));
  results.back().name = "Tegula, dense";
  return results;
}

// The weights are those of noisy data, which cancel. The error is relative, in a thousand of the new points.
Measurement means_at_as_many(const Trial& trial) {
  Cloud cloud = covariance_in_square(2 * trial.n);
  const std::vector<double> others(cloud.coordinates.begin() + 2 * trial.n, cloud.coordinates.end());
  cloud.coordinates.resize(2 * trial.n);
  TegulaTimer timer(trial);
  const KernelMatrix<double> a(timer.runtime(), cloud.coordinates, cloud.dimensions, cloud.formula);
  std::mt19937_64 random(2);
  std::vector<double> y(trial.n);
  for (Index k = 0; k < trial.n; ++k)
    y[k] = std::sin(9 * cloud.coordinates[2 * k]) + std::normal_distribution(0.0, 0.03)(random);
  GaussianProcess process(a, y, {.tolerance = kernel_tolerance});
  std::vector<double> means;
  Measurement result = timer.measure([] {}, [&] { means = process.means(others); });
  means.resize(std::min<Index>(trial.n, 1000));
  const std::vector<double> exact = process.means(std::span(others).first(2 * means.size()));
  std::ranges::transform(exact, means, means.begin(), std::minus{});
  result.tolerance = 1e-6;
  result.error = worst_residual(means, std::ssize(means), exact, std::ssize(means));
  return result;
}

Trial on_cores(Trial trial) {
  trial.runtime.gpus = 0;
  return trial;
}

Measurement covariance_on_cores(Trial trial) {
  return by_ulv<double>(on_cores(trial), covariance_in_square(trial.n));
}

}  // namespace

std::vector<Case> kernel_cases() {
  std::vector<Case> cases{
      {"kernel-covariance",
       "ULV: an exponential covariance in the unit square, beside a dense solve",
       {65536, 262144, 1048576},
       true,
       {{65536, 2}},
       [](const Trial& trial) { return covariance_beside_dense(on_one_gpu(trial)); }},
      {"kernel-logdet",
       "the same with the log-determinant",
       {1048576},
       true,
       {},
       [](const Trial& trial) {
         return std::vector{by_ulv<double>(on_one_gpu(trial), covariance_in_square(trial.n), true)};
       }},
      {"kernel-means",
       "its means at as many new points",
       {1048576},
       true,
       {},
       [](const Trial& trial) { return std::vector{means_at_as_many(on_one_gpu(trial))}; }},
      {"kernel-laplace",
       "ULV: Laplace's kernel on a sphere",
       {1048576},
       true,
       {},
       [](const Trial& trial) {
         return std::vector{by_ulv<double>(
             on_one_gpu(trial),
             on_sphere(trial.n, std::sqrt(trial.n), {.kernel = Kernel::laplace, .diagonal = 10}))};
       }},
      {"kernel-helmholtz",
       "ULV: Helmholtz's kernel on a sphere",
       {65536},
       true,
       {},
       [](const Trial& trial) {
         const double radius = std::sqrt(static_cast<double>(trial.n) / (4 * std::numbers::pi));
         return std::vector{by_ulv<std::complex<double>>(
             on_one_gpu(trial),
             on_sphere(trial.n, radius, {.kernel = Kernel::helmholtz, .wavenumber = 1, .diagonal = 10}))};
       }},
      {"kernel-cpu",
       "kernel-covariance on the cores",
       {32768},
       false,
       {},
       [](const Trial& trial) { return covariance_beside_dense(on_cores(trial)); }},
      {.name = "ranks-kernel",
       .description = "under mpirun: kernel-cpu's ULV, beside one process",
       .sizes = {65536},
       .targets = {},
       .run =
           [](const Trial& trial) {
             std::vector results{covariance_on_cores(trial)};
             if (trial.with_peers) results.push_back(as_one_process(trial, covariance_on_cores));
             return results;
           },
       .needs_ranks = true}};
  for (Case& one : cases) one.largest_error = kernel_tolerance;
  return cases;
}

}  // namespace tegula::detail
