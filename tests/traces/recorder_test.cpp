#include <set>

#include "core/base/internals.hpp"
#include "core/machine/environment.hpp"
#include "core/runtime/context.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/hardware.hpp"
#include "tiles/matrix/distribution.hpp"
#include "traces/file/trace_file.hpp"
#include "traces/report/report.hpp"

namespace tegula::test {

using namespace detail;

namespace {

using Matrix = TileMatrix<double>;

Matrix dominant(Runtime& runtime, Index n, Index tile, Grid grid = {}) {
  const auto entry = [n](Index i, Index j) {
    return i == j ? static_cast<double>(n) : 1 / static_cast<double>(1 + i + j);
  };
  Matrix a = Matrix::generate(runtime, n, n, entry, {Structure::hermitian_lower, tile, grid});
  a.wait();
  return a;
}

// What must hold of any run.
void check_sound(const Study& study) {
  const auto& [name, trace, analysis] = study;
  CHECK(analysis.out_of_order == 0);
  CHECK(analysis.bounds.area <= analysis.makespan);
  CHECK(analysis.bounds.critical_path <= analysis.makespan);
  std::vector<Nanoseconds> durations(trace.workers.size());
  Index unordered = 0;
  for (const TraceTask& task : trace.tasks) {
    durations[task.worker] += task.duration();
    unordered += std::ranges::is_sorted(std::array{Nanoseconds{0}, task.submitted, task.ready, task.fetching,
                                                   task.fetched, task.start, task.end})
                     ? 0
                     : 1;
  }
  CHECK(unordered == 0);
  // Tasks that overlapped on a worker would add up to more than it was busy.
  for (std::size_t k = 0; k < durations.size(); ++k) CHECK(seconds(durations[k]) == analysis.workers[k].busy);
}

/// Records `work`, and gives rank 0's trace to `examine`.
void recording(Runtime& runtime, const std::function<void()>& work,
               const std::function<void(const Study&)>& examine) {
  const Scratch scratch;
  TraceRecorder recorder(runtime, scratch.path("run.json.gz"));
  work();
  recorder.finish();
  CHECK(scratch.file_count() == (runtime.rank() == 0 ? 1 : 0));
  if (runtime.rank() > 0) return;
  Study study{"run", read_trace(scratch.path("run.json.gz")), {}};
  study.analysis = analyse(study.trace);
  INFO(report_text(study, nullptr));
  check_sound(study);
  examine(study);
}

void check_verdict(Runtime& runtime, Cause expected, const std::function<void()>& work) {
  recording(runtime, work, [expected](const Study& study) {
    CHECK(name_of(study.analysis.causes.verdict) == name_of(expected));
  });
}

}  // namespace

TEST_CASE(
    "a factorization's trace has each task once, with the textbook's predecessors, on any number of ranks") {
  constexpr Index count = 6;
  constexpr Index tile = 40;
  Matrix a = dominant(shared_runtime(), count * tile, tile);
  recording(
      shared_runtime(), [&] { cholesky(std::move(a)); },
      [&](const Study& study) {
        const Trace& trace = study.trace;
        using Key = std::array<Index, 3>;
        const auto key = [](const TraceTask& task) { return Key{task.step, task.row, task.column}; };
        const Distribution owner = distribution_of({Structure::hermitian_lower}, shared_runtime().ranks());
        const auto rank_of = [&](Index i, Index j) { return owner({TileIndex{i}, TileIndex{j}}); };
        std::set<Key> seen;
        std::set<Key> messages;
        for (const TraceTask& task : trace.tasks) {
          const auto [k, i, j] = key(task);
          std::set<Key> expected{{k, i, k}, {k, j, k}};
          expected.erase(key(task));
          for (const Key& read : expected) {
            if (rank_of(read[1], k) != rank_of(i, j)) messages.insert({read[1], k, rank_of(i, j)});
          }
          if (k > 0) expected.insert({k - 1, i, j});
          std::set<Key> found;
          for (const Place before : trace.before(task)) found.insert(key(trace.tasks[before]));
          CHECK(found == expected);
          CHECK(seen.insert(key(task)).second);
          CHECK(trace.names[task.codelet] == (j == k   ? (i == k ? "potrf" : "trsm")
                                              : i == j ? "syrk"
                                                       : "gemm"));
          CHECK(trace.worker_of(task).rank == rank_of(i, j));
          CHECK(task.priority == -(i + j + k));
        }
        CHECK(seen.size() == count * (count + 1) * (count + 2) / 6);
        CHECK(std::abs(study.analysis.flops / (std::pow(count * tile, 3) / 3) - 1) < 1e-12);
        Index bytes = 0;
        for (const TraceTraffic& traffic : trace.traffic) bytes += traffic.bytes;
        CHECK(bytes == std::ssize(messages) * tile * tile * Index{sizeof(double)});
      });
}

TEST_CASE("a whole solve, whose vectors travel, has as many tasks in its trace as were executed") {
  Context& context = *Internals::context(shared_runtime());
  const auto executed = [&] {
    return static_cast<double>(context.workers().executed().cpu + context.workers().executed().cuda);
  };
  context.activity().wait_until_idle();
  std::array tasks{-executed()};
  const auto solve = [&] {
    std::vector<double> x(700, 1);
    Matrix view = Matrix::view(shared_runtime(), x.data(), 700, 1, 700, {.tile = 300});
    cholesky(dominant(shared_runtime(), 700, 300)).solve(view);
    view.wait();
    context.activity().wait_until_idle();
    tasks[0] += executed();
    context.communicator().sum(tasks);
  };
  recording(shared_runtime(), solve, [&](const Study& study) {
    CHECK(static_cast<double>(study.trace.tasks.size()) == tasks[0]);
    CHECK(study.trace.transfers.empty() == (shared_runtime().gpus() == 0));
    CHECK_FALSE(study.trace.memories.empty());
    CHECK_CONTAINS(report_text(study, nullptr), "n = 700, in tiles of 300");
  });
}

TEST_CASE("a trace counts an array that is viewed, and counts it once") {
  stop_shared_runtime();
  Runtime runtime({.cpus = 1, .gpus = 0, .local = true});
  constexpr Index n = 2400;
  std::vector<double> array(n * n, 1);
  const auto look = [&] {
    const Matrix one = Matrix::view(runtime, std::as_const(array).data(), n, n, n);
    const Matrix other = Matrix::view(runtime, std::as_const(array).data(), n, n, n);
    CHECK(norm(one, Norm::max).get() == norm(other, Norm::max).get());
  };
  recording(runtime, look, [&](const Study& study) {
    double most = 0;
    for (const auto& [time, bytes] : study.trace.memories.at(0).bytes) most = std::max(most, bytes);
    // Once it has had a GPU, StarPU takes the host's memory for small tiles in chunks of 32 MiB.
    CHECK(most >= n * n * sizeof(double));
    CHECK(most < 1.9 * n * n * sizeof(double));
  });
}

TEST_CASE("a solver's trace does not advise against the solver's own waits") {
  const std::vector<double> a{4, 1, 0, 1, 4, 1, 0, 1, 4};
  std::vector<double> x;
  const auto solve = [&] { solve_for_ones(tegula::Matrix<double>::dense(a.data(), 3), x); };
  recording(shared_runtime(), solve, [&](Study study) {
    study.analysis.causes.verdict = Cause::submission;
    CHECK(verdict_of(study).find("waits") == std::string::npos);
    study.trace.ranks[0].clear();
    CHECK_CONTAINS(verdict_of(study), "fewer waits for results in your own code");
  });
}

TEST_CASE("a run that throws leaves its trace, and a recorder's faults are named") {
  const Scratch scratch;
  const auto fail = [&] {
    const TraceRecorder recorder(shared_runtime(), scratch.path("failed.json"));
    CHECK_FAILS(InvalidInput, TraceRecorder second(shared_runtime(), scratch.path("second.json")), "already");
    cholesky(Matrix::zeros(shared_runtime(), 4, 4)).factor().wait();
  };
  CHECK_FAILS(NotPositiveDefinite, fail(), "row 1 ");
  if (shared_runtime().rank() == 0) CHECK(read_trace(scratch.path("failed.json")).tasks.size() == 2);
  CHECK_FAILS(InvalidInput, TraceRecorder recorder(shared_runtime(), scratch.path("none/run.json")),
              "cannot write");
  recording(
      shared_runtime(), [] {}, [](const Study& study) { CHECK(study.trace.tasks.empty()); });
}

TEST_CASE("runs on cores draw the verdicts that they deserve", "[.verdicts]") {
  stop_shared_runtime();
  const auto factor_with = [](int cpus, Index n, Index tile, Cause expected) {
    Runtime runtime({.cpus = cpus, .gpus = 0, .local = true});
    Matrix a = dominant(runtime, n, tile);
    check_verdict(runtime, expected, [&] { cholesky(std::move(a)); });
  };
  factor_with(1, 2400, 400, Cause::kernel_rate);
  factor_with(2, 3000, 1500, Cause::critical_path);
  factor_with(2, 200, 4, Cause::submission);

  Runtime runtime({.cpus = 1, .gpus = 0, .local = true});
  const Matrix a = dominant(runtime, 3000, 500);
  std::vector<double> array(3000 * 3000);
  check_verdict(runtime, Cause::transfers, [&] { a.copy_to(array.data(), 3000); });
}

TEST_CASE("a run that one of two ranks does alone is bound by imbalance", "[.imbalance]") {
  stop_shared_runtime();
  Runtime runtime({.cpus = 1, .gpus = 0});
  REQUIRE(runtime.ranks() == 2);
  // A single column of tiles, on a grid of one row, is all rank 0's.
  const Layout layout{.tile = 500, .grid = {1, 2}};
  const auto ones = [](Index, Index) { return 1; };
  const Matrix a = Matrix::generate(runtime, 12'000, 500, ones, layout);
  const Matrix b = Matrix::generate(runtime, 500, 500, ones, layout);
  Matrix c = Matrix::generate(runtime, 12'000, 500, ones, layout);
  check_verdict(runtime, Cause::imbalance, [&] { multiply(1, a, b, 1, c); });
}

TEST_CASE("runs on a GPU draw the verdicts that they deserve", "[.gpu-verdicts]") {
  stop_shared_runtime();
  const auto factor_with = [](Index n, Index tile, Cause expected) {
    Runtime runtime({.gpus = 1});
    cholesky(dominant(runtime, 3 * tile, tile)).factor().wait();
    Matrix a = dominant(runtime, n, tile);
    check_verdict(runtime, expected, [&] { cholesky(std::move(a)); });
  };
  factor_with(32768, 2048, Cause::kernel_rate);
  factor_with(16384, 8192, Cause::critical_path);
  ScopedEnvironment environment;
  environment.set("STARPU_LIMIT_CUDA_MEM", "200");
  factor_with(12288, 1024, Cause::transfers);
}

}  // namespace tegula::test
