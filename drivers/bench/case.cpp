#include "tegula/drivers/bench/case.hpp"

#include <algorithm>
#include <cstdlib>

#include "tegula/core/machine.hpp"
#include "tegula/core/units.hpp"
#include "tegula/drivers/stopwatch.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {

double median_seconds(const Trial& trial, const std::function<void()>& reset,
                      const std::function<void()>& work) {
  std::vector<double> times;
  for (int run = 0; run <= trial.repeats; ++run) {
    reset();
    const Stopwatch watch;
    work();
    if (run > 0) times.push_back(watch.seconds());
  }
  std::ranges::sort(times);
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

Measurement measure_tegula(const Trial& trial, double* array, double* x, const std::function<void()>& reset) {
  const auto resident = [] { return kernel_figure("/proc/self/status", "VmRSS:"); };
  const auto free_on_gpu = [&] { return trial.runtime.gpus == 0 ? 0 : free_gpu_bytes(0); };
  reset();
  const double resident_before = resident();
  const double free_before = free_on_gpu();
  Runtime runtime(trial.runtime);
  std::optional<TraceRecorder> recorder;
  const auto begin = [&] {
    reset();
    if (recorder) recorder->finish();
    if (!trial.trace.empty()) recorder.emplace(runtime, trial.trace);
  };
  const double seconds = median_seconds(trial, begin, [&] {
    const Layout layout{.structure = Structure::hermitian_lower, .tile = trial.tile};
    const auto factor = cholesky(TileMatrix<double>::view(runtime, array, trial.n, trial.n, trial.n, layout));
    if (x != nullptr) {
      auto b = TileMatrix<double>::view(runtime, x, trial.n, 1, trial.n, {.tile = trial.tile});
      factor.solve(b);
      b.wait();
    }
    factor.factor().wait();
  });
  if (recorder) recorder->finish();
  // StarPU keeps what it allocated for reuse, so what it holds now is its peak.
  return {"Tegula", seconds, 0, std::max(0.0, resident() - resident_before),
          std::max(0.0, free_before - free_on_gpu())};
}

std::shared_ptr<double> host_array(Index n) {
  constexpr std::size_t page = 4096;
  const double bytes = static_cast<double>(n) * static_cast<double>(n) * sizeof(double);
  void* array = nullptr;
  if (bytes > available_host_bytes() || posix_memalign(&array, page, static_cast<std::size_t>(bytes)) != 0) {
    throw OutOfResources(fmt::format("the matrix needs {} of host memory", format_bytes(bytes)));
  }
  return {static_cast<double*>(array), std::free};
}

}  // namespace tegula::detail
