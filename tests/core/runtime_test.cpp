#include <cblas.h>
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <ctime>
#include <set>
#include <thread>

#include "core/machine/resources.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/files.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/reference.hpp"

namespace tegula::test {
namespace {

void check_solves(Runtime& runtime) {
  const Dense a = positive_definite(45, false, 1);
  const Dense b = random_matrix(45, 2, false, 2);
  auto x = tiled<double>(runtime, b, {.tile = 8});
  cholesky(tiled<double>(runtime, a, {.tile = 8})).solve(x);
  CHECK(backward_error_of(a, dense_of(x), b) <= 1e-14);
}

std::string printed_during(const std::function<void()>& work) {
  const Scratch scratch;
  std::fflush(nullptr);
  const int file = open(scratch.write("printed", "").c_str(), O_WRONLY | O_APPEND);
  const std::array saved{dup(STDOUT_FILENO), dup(STDERR_FILENO)};
  dup2(file, STDOUT_FILENO);
  dup2(file, STDERR_FILENO);
  work();
  std::fflush(nullptr);
  dup2(saved[0], STDOUT_FILENO);
  dup2(saved[1], STDERR_FILENO);
  for (const int descriptor : {file, saved[0], saved[1]}) close(descriptor);
  return contents_of(scratch.path("printed"));
}

std::set<std::string> starpu_variables() {
  std::set<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with("STARPU_")) variables.emplace(*entry);
  }
  return variables;
}

std::vector<sighandler_t> signal_handlers() {
  std::vector<sighandler_t> handlers;
  for (const int signal : {SIGINT, SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGTRAP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

}  // namespace

TEST_CASE("a runtime starts and stops repeatedly, with every scheduler, and prints nothing") {
  stop_shared_runtime();
  for (const std::string_view scheduler : schedulers) {
    CAPTURE(scheduler);
    RuntimeOptions options = test_options();
    options.scheduler = scheduler;
    CHECK(printed_during([&] {
            Runtime runtime(options);
            check_solves(runtime);
          }).empty());
  }
}

TEST_CASE("one core, one stream and no priorities are enough") {
  stop_shared_runtime();
  RuntimeOptions options = test_options();
  options.cpus = std::min(1, *options.cpus);
  options.workers_per_gpu = 1;
  options.priorities = false;
  Runtime runtime(options);
  CHECK(runtime.cpus() == options.cpus);
  CHECK(runtime.gpus() == options.gpus);
  check_solves(runtime);
}

TEST_CASE("a local runtime works alone, also under a launcher") {
  stop_shared_runtime();
  Runtime runtime({.cpus = 1, .gpus = 0, .local = true});
  CHECK(runtime.ranks() == 1);
  check_solves(runtime);
}

TEST_CASE("a runtime leaves the environment, the signal handlers and the BLAS threads as they were") {
  stop_shared_runtime();
  setenv("STARPU_SCHED", "no-such-scheduler", 1);
  const auto variables = starpu_variables();
  const auto handlers = signal_handlers();
  const int threads = openblas_get_num_threads();
  openblas_set_num_threads(2);
  Runtime& runtime = shared_runtime();
  const auto seen =
      TileMatrix<double>::generate(runtime, 1, 1, [](Index, Index) { return openblas_get_num_threads(); });
  CHECK(dense_of(seen)(0, 0) == Exact(1));
  CHECK(openblas_get_num_threads() == 2);
  CHECK(starpu_variables() == variables);
  CHECK(signal_handlers() == handlers);
  unsetenv("STARPU_SCHED");
  openblas_set_num_threads(threads);
}

TEST_CASE("an idle runtime takes no processor time") {
  check_solves(shared_runtime());
  // OpenBLAS's own threads spin for a moment after they start.
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  CHECK(std::clock() - before < CLOCKS_PER_SEC / 30);
}

TEST_CASE("what a runtime cannot have is an error, after which another starts") {
  shared_runtime();
  CHECK_FAILS(InvalidInput, Runtime second(test_options()), "already running");
  stop_shared_runtime();
  CHECK_FAILS(OutOfResources, Runtime runtime({.gpus = 99}), "asked for 99 GPUs");
  CHECK_FAILS(InvalidInput, Runtime runtime({.cpus = 0, .gpus = 0}), "nothing can run");
  CHECK_FAILS(InvalidInput, Runtime runtime({.cpus = -2}), "number of cores");
  CHECK_FAILS(InvalidInput, Runtime runtime({.scheduler = "fastest"}), "unknown scheduler 'fastest'");
  check_solves(shared_runtime());
}

TEST_CASE("a forked child is told that it has no workers, and can end or start its own") {
  if (shared_runtime().ranks() > 1) return;
  const auto is_refused = [](const std::function<void()>& call) {
    try {
      call();
    } catch (const InvalidInput& error) {
      return std::string(error.what()).find("forked") != std::string::npos;
    }
    return false;
  };
  const auto four = [](Index i, Index j) { return i == j ? 4 : 0; };
  const auto solves_by_itself = [&] {
    Runtime own({.gpus = 0});
    const auto b = TileMatrix<double>::generate(own, 900, 900, four, {.tile = 100});
    return cholesky(b).log_determinant().get() == Approx(900 * std::log(4));
  };
  std::optional a = TileMatrix<double>::generate(shared_runtime(), 300, 300, four, {.tile = 20});
  std::optional factor = cholesky(*a);
  CHECK(status_of_child([&] {
          const bool was_told =
              is_refused([&] { cholesky(*a); }) && is_refused([&] { factor->factor().wait(); });
          factor.reset();
          a.reset();
          stop_shared_runtime();
          return was_told;
        }) == 0);
  CHECK(status_of_child([&] {
          Runtime own({.gpus = 0});
          const auto b = TileMatrix<double>::generate(own, 900, 900, four, {.tile = 100});
          const Cholesky<double> of_child = cholesky(b);
          const bool was_told = is_refused([&] { cholesky(*a); });
          factor.reset();
          a.reset();
          stop_shared_runtime();
          return was_told && of_child.log_determinant().get() == Approx(900 * std::log(4)) &&
                 status_of_child(solves_by_itself) == 0;
        }) == 0);
  CHECK(factor->log_determinant().get() == Approx(300 * std::log(4)));
  factor.reset();
  a.reset();
  stop_shared_runtime();
  CHECK(status_of_child(solves_by_itself) == 0);
}

TEST_CASE("results outlive their runtime") {
  const auto identity = [](Index i, Index j) { return i == j ? 4 : 0; };
  Future<double> log_determinant =
      cholesky(TileMatrix<double>::generate(shared_runtime(), 30, 30, identity, {.tile = 4}))
          .log_determinant();
  stop_shared_runtime();
  CHECK(std::abs(log_determinant.get() - 30 * std::log(4)) < 1e-12);
}

}  // namespace tegula::test
