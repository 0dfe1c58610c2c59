// Hosts with several GPUs, on a stand-in whose kernels do nothing.

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <set>
#include <thread>

#include "core/base/internals.hpp"
#include "core/device/cuda_status.hpp"
#include "core/device/gpu.hpp"
#include "core/runtime/context.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/files.hpp"
#include "tests/support/hardware.hpp"
#include "traces/file/trace_file.hpp"

namespace tegula::test {
namespace {

constexpr Index gpu_tile = 272;

void check_on_fake_gpus(const std::string& scenario, std::vector<std::string> settings, int ranks = 1) {
  settings.emplace_back(fake_gpus);
  check_scenario(scenario, settings, ranks);
}

double bytes_on_gpu(int gpu) {
  return static_cast<double>(
      reinterpret_cast<std::size_t (*)(int)>(dlsym(RTLD_DEFAULT, "split_gpu_bytes_used"))(gpu));
}

TileMatrix<double> numbered(Runtime& runtime, Index n, Index tile, Structure structure = Structure::general) {
  const auto entry = [n](Index i, Index j) { return static_cast<double>(i == j ? n * n * n : i + j * n); };
  return TileMatrix<double>::generate(runtime, n, n, entry, {structure, tile});
}

bool keeps_its_entries(Runtime& runtime) {
  constexpr Index n = 3 * gpu_tile;
  std::vector<double> entries(n * n);
  numbered(runtime, n, gpu_tile).copy_to(entries.data(), n);
  return entries[5 + 700 * n] == 5 + 700 * n;
}

/// The fake's pivots are zero.
void run_cholesky(TileMatrix<double> a) {
  try {
    cholesky(std::move(a)).factor().wait();
  } catch (const NumericalFailure&) {
  }
}

/// The tiles that a Cholesky factor sends, if each task runs where its result is.
Index tiles_sent_on_grid(Index count, Index rows, Index columns) {
  const auto owner = [&](Index i, Index j) { return i % rows * columns + j % columns; };
  Index sent = 0;
  for (Index k = 0; k < count; ++k) {
    for (Index i = k; i < count; ++i) {
      std::set<Index> readers{owner(i, k)};
      for (Index j = k + 1; j <= i; ++j) readers.insert(owner(i, j));
      for (Index below = i; below < count; ++below) readers.insert(owner(below, i));
      sent += std::ssize(readers) - 1;
    }
  }
  return sent;
}

void check_placement(Index n, Index tile) {
  const Scratch scratch;
  Runtime runtime({.cpus = 1, .gpus = 4});
  auto a = numbered(runtime, n, tile, Structure::hermitian_lower);
  TraceRecorder recorder(runtime, scratch.path("run.json"));
  run_cholesky(std::move(a));
  recorder.finish();

  const detail::Trace trace = detail::read_trace(scratch.path("run.json"));
  std::map<std::string, double> shares;
  for (const detail::TraceTask& task : trace.tasks)
    shares[trace.worker_of(task).device] += task.flops / (std::pow(static_cast<double>(n), 3) / 3);
  shares.erase("");
  CHECK(shares.size() == 4);
  for (const auto& [device, share] : shares) {
    fmt::print("{:.1f}% of the flops\n", 100 * share);
    CHECK((share >= 0.2 && share <= 0.3));
  }
  Index between = 0;
  for (const detail::TraceTransfer& transfer : trace.transfers)
    between += transfer.from.starts_with("gpu") && transfer.to.starts_with("gpu") ? transfer.bytes : 0;
  const Index count = n / tile;
  const Index best = std::min(
      {tiles_sent_on_grid(count, 2, 2), tiles_sent_on_grid(count, 1, 4), tiles_sent_on_grid(count, 4, 1)});
  const double ratio =
      static_cast<double>(between) / static_cast<double>(best * tile * tile * sizeof(double));
  fmt::print("{:.2f} times the bytes of the best block-cyclic layout\n", ratio);
  CHECK((ratio > 0.5 && ratio <= 1.25));
}

}  // namespace

TEST_CASE("scenario: Cholesky on four GPUs", "[.]") { check_placement(16 * gpu_tile, gpu_tile); }
TEST_CASE("a large Cholesky on four GPUs", "[.four-gpus]") { check_placement(32768, 2048); }

TEST_CASE("scenario: GPU 1 is unusable", "[.]") {
  {
    Runtime runtime({.cpus = 1});
    CHECK(detail::Internals::context(runtime)->resources().gpus == std::vector{0, 2});
    CHECK_CONTAINS(detail::Internals::context(runtime)->resources().gpus_limit, std::getenv("CAUSE"));
    CHECK(keeps_its_entries(runtime));
  }
  CHECK(Runtime({.cpus = 1, .gpus = 2}).gpus() == 2);
  CHECK_FAILS(OutOfResources, Runtime runtime({.gpus = 3}), std::getenv("CAUSE"));
}

TEST_CASE("scenario: the only GPU is unusable", "[.]") {
  CHECK_FAILS(OutOfResources, Runtime runtime({.cpus = 0}), "GPU 0 is busy");
  Runtime runtime({.cpus = 1});
  std::vector<double> a{4};
  CHECK(runtime.gpus() == 0);
  CHECK(cholesky(TileMatrix<double>::view(runtime, a.data(), 1, 1, 1)).log_determinant().get() ==
        std::log(4.0));
}

TEST_CASE("scenario: a child of a program that has used CUDA works on cores", "[.]") {
  CHECK(Runtime({.cpus = 1}).gpus() == 1);
  CHECK(status_of_child([] {
          Runtime runtime({.cpus = 1});
          std::vector<double> a{4};
          return runtime.gpus() == 0 &&
                 detail::Internals::context(runtime)->resources().gpus_limit.starts_with(
                     "GPU 0 does not work") &&
                 cholesky(TileMatrix<double>::view(runtime, a.data(), 1, 1, 1)).log_determinant().get() ==
                     std::log(4.0);
        }) == 0);
}

TEST_CASE("scenario: each rank keeps to its GPU", "[.]") {
  // The stand-in reads this at its first call.
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  setenv("SPLIT_FOREIGN", std::string(rank != nullptr ? rank : std::getenv("PMI_RANK")) == "0" ? "1" : "0",
         1);
  Runtime runtime({.cpus = 1});
  CHECK(runtime.gpus() == 1);
  CHECK(keeps_its_entries(runtime));
  constexpr Index n = 4 * gpu_tile;
  std::vector<double> a(n * n, 1);
  run_cholesky(TileMatrix<double>::view(runtime, a.data(), n, n, n, {Structure::hermitian_lower, gpu_tile}));
  detail::Internals::context(runtime)->return_idle_memory();
}

TEST_CASE("scenario: the program's device stays current, and it gets its memory back", "[.]") {
  constexpr Index n = 8192;
  detail::check(cudaSetDevice(1));
  {
    Runtime runtime({.cpus = 1});
    const double before = bytes_on_gpu(0) + bytes_on_gpu(1);
    run_cholesky(numbered(runtime, n, 1024, Structure::hermitian_lower));
    CHECK(bytes_on_gpu(0) + bytes_on_gpu(1) > before + 0.5 * n * n * sizeof(double));
    detail::Internals::context(runtime)->return_idle_memory();
    // A chunk for small tiles stays on each, and the workspaces.
    CHECK(bytes_on_gpu(0) + bytes_on_gpu(1) < before + 100e6);
  }
  int current = 0;
  detail::check(cudaGetDevice(&current));
  CHECK(current == 1);
}

TEST_CASE("scenario: the GPUs hold more than the host", "[.]") {
  Runtime runtime({.cpus = 1});
  CHECK_FAILS(OutOfResources, numbered(runtime, 20480, 1024, Structure::hermitian_lower), "does not fit");
  run_cholesky(numbered(runtime, 6144, 1024, Structure::hermitian_lower));
}

TEST_CASE("scenario: the cap on a GPU holds", "[.]") {
  Runtime runtime({.cpus = 1, .gpu_memory = 100 << 20U});
  CHECK(detail::Internals::context(runtime)->common().gpu_bytes == 100 << 20U);
  numbered(runtime, 4096, 512).wait();
  CHECK(bytes_on_gpu(0) <= 100 << 20U);
}

TEST_CASE("scenario: the program takes the GPU's memory", "[.]") {
  Runtime runtime({.cpus = 1});
  const auto all_but = [](double left) {
    return detail::allocate_on_gpu(static_cast<std::size_t>(detail::free_gpu_bytes(0) - left));
  };
  {
    auto a = TileMatrix<double>::zeros(runtime, 4096, 4096, {Structure::hermitian_lower, 2048});
    const auto taken = all_but(10e6);
    CHECK_FAILS(OutOfResources, cholesky(std::move(a)).factor().wait(), "the memory of GPU 0 ran out");
  }
  CHECK(keeps_its_entries(runtime));
  detail::Internals::context(runtime)->return_idle_memory();
  const auto taken = all_but(10e6);
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  CHECK_FAILS(OutOfResources, numbered(runtime, 4096, 2048), "on a GPU, and one has only");
}

TEST_CASE("scenario: no memory pools", "[.]") {
  Runtime runtime({.cpus = 1});
  const double before = bytes_on_gpu(0);
  const std::shared_ptr<void> temporary = detail::temporary_on(nullptr, 1000);
  CHECK(bytes_on_gpu(0) == before + 1000);
  CHECK_NOTHROW(detail::Internals::context(runtime)->return_spare_memory());
}

TEST_CASE("scenario: a runtime without a GPU follows one with", "[.]") {
  CHECK(Runtime({.cpus = 1}).gpus() == 2);
  setenv("SPLIT_PINS", "0", 1);
  Runtime runtime({.cpus = 1, .gpus = 0});
  CHECK(keeps_its_entries(runtime));
}

TEST_CASE("scenario: tiles on each GPU are copied to an array on one", "[.]") {
  constexpr Index n = 4 * gpu_tile;
  Runtime runtime({.cpus = 1});
  const auto array = detail::allocate_on_gpu(n * n * sizeof(double));
  CHECK_NOTHROW(numbered(runtime, n, gpu_tile, Structure::hermitian_upper)
                    .copy_to(static_cast<double*>(array.get()), n));
}

TEST_CASE("scenario: StarPU has OpenCL", "[.]") {
  CHECK_FAILS(OutOfResources, Runtime runtime({.gpus = 0}), "would reset the GPUs");
}

TEST_CASE("GPUs share a factorization evenly, and exchange no more than a grid of ranks", "[.machines]") {
  check_on_fake_gpus("Cholesky on four GPUs", {"SPLIT_GPUS=4"});
  check_on_fake_gpus("Cholesky on four GPUs", {"SPLIT_GPUS=4", "SPLIT_PEERS=0", "SPLIT_MB=4000,800"});
}

TEST_CASE("a GPU that is busy, full or old is passed over, unless it was asked for", "[.machines]") {
  check_on_fake_gpus("GPU 1 is unusable", {"SPLIT_GPUS=3", "SPLIT_BUSY=1", "CAUSE=GPU 1 is busy"});
  check_on_fake_gpus("GPU 1 is unusable", {"SPLIT_GPUS=3", "SPLIT_OLD=1", "CAUSE=GPU 1 is too old"});
  check_on_fake_gpus("GPU 1 is unusable",
                     {"SPLIT_GPUS=3", "SPLIT_MB=2000,100,2000", "CAUSE=GPU 1 has only 100 MB"});
  check_on_fake_gpus("the only GPU is unusable", {"SPLIT_GPUS=1", "SPLIT_BUSY=0"});
  check_on_fake_gpus("a child of a program*", {"SPLIT_GPUS=1"});
}

TEST_CASE("the runtime leaves other GPUs and the program's own state alone", "[.machines]") {
  check_on_fake_gpus("each rank keeps to its GPU", {}, 2);
  check_on_fake_gpus("the program's device stays current*", {});
  check_on_fake_gpus("tiles on each GPU are copied to an array on one", {});
  check_on_fake_gpus("a runtime without a GPU follows one with", {});
  check_scenario("StarPU has OpenCL",
                 {fake_gpus + std::string(" " TEGULA_STAND_INS "/libstarpu_with_opencl.so")});
}

TEST_CASE("what the GPUs cannot hold is refused, and never waited for", "[.machines]") {
  check_on_fake_gpus("the GPUs hold more than the host",
                     {"SPLIT_GPUS=4", "SPLIT_MB=800", "STARPU_LIMIT_CPU_MEM=120"});
  check_on_fake_gpus("the cap on a GPU holds", {"SPLIT_GPUS=1", "STARPU_LIMIT_CUDA_MEM=4000"});
  check_on_fake_gpus("the program takes the GPU's memory", {"SPLIT_GPUS=1", "SPLIT_MB=1000"});
  check_on_fake_gpus("no memory pools", {"SPLIT_GPUS=1", "SPLIT_POOLS=0"});
}

}  // namespace tegula::test
