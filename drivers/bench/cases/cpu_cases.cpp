#include <filesystem>
#include <map>

#include "codelets/blas/lapack.hpp"
#include "core/tuning/thresholds.hpp"
#include "drivers/bench/case.hpp"
#include "drivers/bench/problems/test_matrix.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {
namespace {

double seconds_with_threads(int threads, const Trial& trial, const std::function<void()>& reset,
                            const std::function<void()>& work) {
  const BlasThreads blas(threads);
  return median_seconds(trial, reset, work);
}

// On a band, more threads can be slower.
int best_thread_count(Trial trial, const std::function<void()>& reset, const std::function<void()>& work) {
  trial.repeats = 1;
  std::map<double, int> by_time;
  for (int threads = cores_for(trial); threads > 0; threads /= 2)
    by_time[seconds_with_threads(threads, trial, reset, work)] = threads;
  return by_time.begin()->second;
}

std::vector<Measurement> factor_on_cores(Trial trial) {
  trial.runtime.gpus = 0;
  const TestMatrix a(trial.n);
  const auto array = host_array(trial.n, trial.n);
  const auto reset = [&] { a.fill(array.get(), trial.n); };
  std::vector results{measure_dense(trial, array.get(), nullptr, reset)};
  results[0].error = a.backward_error_of_factor(array.get(), trial.n);
  if (!trial.with_peers) return results;

  const auto n = static_cast<int>(trial.n);
  const double seconds = seconds_with_threads(
      cores_for(trial), trial, reset, [&] { LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, array.get(), n); });
  results.push_back({"OpenBLAS dpotrf", seconds, a.backward_error_of_factor(array.get(), trial.n)});
  return results;
}

std::vector<Measurement> solve_from_disk(Trial trial) {
  trial.runtime.gpus = 0;
  trial.runtime.host_memory = part_of_triangle(trial.n, 0.25);
  if (!trial.runtime.scratch) trial.runtime.scratch = std::filesystem::temp_directory_path();
  const TestMatrix a(trial.n);
  TegulaTimer timer(trial);
  std::optional<TileMatrix<double>> tiles;
  std::vector<double> x;
  const auto reset = [&] {
    tiles = TileMatrix<double>::generate(timer.runtime(), trial.n, trial.n, a,
                                         {Structure::hermitian_lower, trial.tile});
    tiles->wait();
    x = a.right_hand_side();
  };
  std::vector results{
      timer.measure(reset, [&] { x = solved(timer.runtime(), cholesky(std::move(*tiles)), x); })};
  results[0].error = a.backward_error(x);
  return results;
}

std::vector<Measurement> lu_on_cores(Trial trial) {
  trial.runtime.gpus = 0;
  const TestMatrix a = TestMatrix::unsymmetric(trial.n);
  const auto array = host_array(trial.n, trial.n);
  const auto reset = [&] { a.fill(array.get(), trial.n); };
  const auto n = static_cast<int>(trial.n);
  std::vector<Index> ours;
  std::vector results{measure_lu(trial, array.get(), ours, reset)};
  std::vector<lapack_int> pivots(ours.begin(), ours.end());
  const auto error = [&] {
    std::vector<double> x = a.right_hand_side();
    LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', n, 1, array.get(), n, pivots.data(), x.data(), n);
    return a.backward_error(x);
  };
  results[0].error = error();
  if (!trial.with_peers) return results;

  const double seconds = seconds_with_threads(cores_for(trial), trial, reset, [&] {
    LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, n, n, array.get(), n, pivots.data());
  });
  results.push_back({"OpenBLAS dgetrf", seconds, error()});
  return results;
}

/// A system in LAPACK's band storage, to which a wide factor returns, as does the answer to its vector.
class HostBand {
 public:
  HostBand(Index n, Index half_bandwidth)
      : a_(n, half_bandwidth), ld_(a_.half_bandwidth() + 1), array_(host_array(ld_, n)) {
    reset();
  }

  void reset() {
    a_.fill(array_.get(), ld_ - 1);
    x_ = a_.right_hand_side();
  }

  void solve_by_tegula(Runtime& runtime, Index tile) {
    const Index n = a_.order();
    const auto factor = cholesky(
        TileMatrix<double>::band(runtime, array_.get(), n, ld_ - 1, ld_, {Structure::hermitian_lower, tile},
                                 returns_factor() ? Ordering::natural : Ordering::automatic));
    auto x = TileMatrix<double>::view(runtime, x_.data(), n, 1, n);
    factor.solve(x);
    if (returns_factor()) factor.factor().copy_to_band(array_.get(), ld_ - 1, ld_);
    x.wait();
  }

  void solve_by_lapack() {
    const auto n = static_cast<int>(a_.order());
    const auto ld = static_cast<int>(ld_);
    LAPACKE_dpbsv_work(LAPACK_COL_MAJOR, 'L', n, ld - 1, 1, array_.get(), ld, x_.data(), n);
  }

  [[nodiscard]] double backward_error() const {
    return largest(std::array{a_.backward_error(x_),
                              returns_factor() ? a_.backward_error_of_factor(array_.get(), ld_ - 1) : 0});
  }

 private:
  // A narrow band's stays in its fronts, where later solves find it, so it is ordered as by the checked
  // solver.
  [[nodiscard]] bool returns_factor() const { return ld_ - 1 > widest_narrow_band; }

  TestMatrix a_;
  Index ld_;
  std::shared_ptr<double> array_;
  std::vector<double> x_;
};

template <Index half_bandwidth>
std::vector<Measurement> solve_band_on_cores(Trial trial) {
  trial.runtime.gpus = 0;
  HostBand band(trial.n, half_bandwidth);
  std::vector<Measurement> results;
  {
    TegulaTimer timer(trial);
    results.push_back(
        timer.measure([&] { band.reset(); }, [&] { band.solve_by_tegula(timer.runtime(), trial.tile); }));
    results[0].error = band.backward_error();
  }
  if (!trial.with_peers) return results;

  constexpr Index enough_to_compare = 8192;
  HostBand piece(std::min(trial.n, enough_to_compare), half_bandwidth);
  const int threads = best_thread_count(
      trial, [&] { piece.reset(); }, [&] { piece.solve_by_lapack(); });
  const double seconds = seconds_with_threads(
      threads, trial, [&] { band.reset(); }, [&] { band.solve_by_lapack(); });
  results.push_back({"dpbsv, " + format_count(threads, "thread"), seconds, band.backward_error()});
  return results;
}

}  // namespace

std::vector<Case> cpu_cases() {
  return {{"dense-cpu", "factor on the cores alone", {8192, 16384}, false, {{16384, 1.05}}, factor_on_cores},
          {"dense-disk",
           "factor and solve on the cores, with room for a quarter of the triangle",
           {32768},
           false,
           {},
           solve_from_disk},
          {"lu-cpu",
           "LU with pivoting on the cores alone",
           {8192, 16384},
           false,
           {{16384, 1.0}},
           lu_on_cores,
           largest_error_of_lu},
          {"band-cpu",
           "factor and solve a band of half-bandwidth 1024 on the cores alone",
           {65536, 655360},
           false,
           {{65536, 1.25}},
           solve_band_on_cores<1024>},
          {"band-narrow",
           "the same with half-bandwidth 10, whose factor Tegula keeps",
           {1'000'000},
           false,
           {{1'000'000, 1.0}},
           solve_band_on_cores<10>}};
}

}  // namespace tegula::detail
