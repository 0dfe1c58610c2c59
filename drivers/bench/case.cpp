#include "drivers/bench/case.hpp"

#include <cblas.h>

#include <algorithm>
#include <cstdlib>

#include "core/base/internals.hpp"
#include "core/base/stopwatch.hpp"
#include "core/runtime/context.hpp"
#include "drivers/bench/problems/test_matrix.hpp"
#include "tegula/tegula.hpp"
#include "tegula/text.hpp"
#include "tegula/words.hpp"

namespace tegula::detail {
namespace {

double resident_bytes() { return kernel_figure("/proc/self/status", "VmRSS:"); }

}  // namespace

Trial on_one_gpu(Trial trial) {
  trial.runtime.gpus = trial.runtime.gpus.value_or(1);
  return trial;
}

Index part_of_triangle(Index n, double part) {
  constexpr double fewest_bytes = 8e6;
  return static_cast<Index>(std::max(fewest_bytes, part * std::pow(n, 2) / 2 * sizeof(double)));
}

int cores_for(const Trial& trial) {
  return trial.runtime.cpus.value_or(static_cast<int>(survey_machine().usable_cores.size()));
}

BlasThreads::BlasThreads(int threads) : before_(openblas_get_num_threads()) {
  openblas_set_num_threads(threads);
}
BlasThreads::~BlasThreads() { openblas_set_num_threads(before_); }

double median_after_first(std::vector<double> times) {
  times.erase(times.begin());
  std::ranges::sort(times);
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

double median_seconds(const Trial& trial, const std::function<void()>& reset,
                      const std::function<void()>& work) {
  std::vector<double> times;
  for (int run = 0; run <= trial.repeats; ++run) {
    reset();
    const Stopwatch watch;
    work();
    times.push_back(watch.seconds());
  }
  return median_after_first(std::move(times));
}

TegulaTimer::TegulaTimer(Trial trial)
    : trial_(std::move(trial)),
      resident_before_(resident_bytes()),
      free_before_(free_on_gpu()),
      runtime_(trial_.runtime) {}

double TegulaTimer::free_on_gpu() const { return trial_.runtime.gpus == 0 ? 0 : free_gpu_bytes(0); }

Measurement TegulaTimer::measure(const std::function<void()>& reset, const std::function<void()>& work) {
  const auto& flops_done = Internals::context(runtime_)->workers().executed().flops;
  Measurement result{"Tegula"};
  std::optional<TraceRecorder> recorder;
  const auto begin = [&] {
    if (recorder) recorder->finish();
    reset();
    if (!trial_.trace.empty()) recorder.emplace(runtime_, trial_.trace);
  };
  result.seconds = median_seconds(trial_, begin, [&] {
    const double flops_before = flops_done;
    const Stopwatch watch;
    work();
    result.details.emplace("first_run_seconds", watch.seconds());
    result.flops = flops_done - flops_before;
  });
  if (recorder) recorder->finish();
  Internals::context(runtime_)->communicator().sum({&result.flops, 1});
  // StarPU keeps what it allocated for reuse, so what it holds now is its peak.
  result.host_bytes = std::max(0.0, resident_bytes() - resident_before_);
  result.gpu_bytes = std::max(0.0, free_before_ - free_on_gpu());
  return result;
}

Measurement measure_dense(const Trial& trial, double* array, double* x, const std::function<void()>& reset) {
  reset();
  TegulaTimer timer(trial);
  Arithmetic taken{};
  Measurement result = timer.measure(reset, [&, &runtime = timer.runtime()] {
    const Layout layout{.structure = Structure::hermitian_lower, .tile = trial.tile};
    const auto factor = cholesky(TileMatrix<double>::view(runtime, array, trial.n, trial.n, trial.n, layout),
                                 trial.arithmetic);
    if (x != nullptr) {
      auto b = TileMatrix<double>::view(runtime, x, trial.n, 1, trial.n, {.tile = trial.tile});
      factor.solve(b);
      b.wait();
    }
    factor.factor().wait();
    taken = factor.arithmetic().get();
  });
  result.details["arithmetic"] = words::name_in(words::arithmetic_names, taken);
  return result;
}

Measurement measure_lu(const Trial& trial, double* array, std::vector<Index>& pivots,
                       const std::function<void()>& reset) {
  reset();
  TegulaTimer timer(trial);
  return timer.measure(reset, [&] {
    pivots =
        lu(TileMatrix<double>::view(timer.runtime(), array, trial.n, trial.n, trial.n, {.tile = trial.tile}))
            .pivots();
  });
}

Measurement as_one_process(Trial trial, Measurement (*measure)(Trial)) {
  const Communicator& ranks = *trial.ranks;
  trial.runtime.local = true;
  trial.runtime.cpus = std::nullopt;
  trial.trace.clear();
  Measurement result;
  std::exception_ptr failure;
  try {
    if (ranks.rank() == 0) result = measure(trial);
  } catch (...) {
    failure = std::current_exception();
  }
  ranks.wait_for_all();
  if ((failure = ranks.agree(failure))) std::rethrow_exception(failure);
  result.name = "Tegula, one process";
  return result;
}

std::vector<double> solved(Runtime& runtime, const Factorization<double>& factor, std::vector<double> b) {
  auto x = TileMatrix<double>::view(runtime, b.data(), std::ssize(b), 1, std::ssize(b));
  factor.solve(x);
  x.wait();
  return b;
}

double relative_difference(const std::vector<double>& found, const std::vector<double>& expected) {
  std::vector<double> differences;
  std::ranges::transform(found, expected, std::back_inserter(differences),
                         [](double one, double other) { return one / other - 1; });
  return largest(differences);
}

void require_host_memory(double bytes) {
  if (bytes > available_host_bytes())
    throw OutOfResources(fmt::format("the matrix needs {} of host memory", format_bytes(bytes)));
}

std::shared_ptr<double> host_array(Index rows, Index columns) {
  constexpr std::size_t page = 4096;
  require_host_memory(static_cast<double>(rows) * static_cast<double>(columns) * sizeof(double));
  void* array = nullptr;
  if (posix_memalign(&array, page, rows * columns * sizeof(double)) != 0) throw std::bad_alloc();
  return {static_cast<double*>(array), std::free};
}

}  // namespace tegula::detail
