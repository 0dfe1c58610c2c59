#include "core/machine/resources.hpp"

#include <numeric>

#include "tegula/error.hpp"
#include "tests/support/catch.hpp"

namespace tegula::test {

using namespace detail;

namespace {

Machine node_with(int cores, int gpus) {
  Machine machine{"", cores, 1, std::vector<unsigned>(cores), 64e9, std::vector<GpuDescription>(gpus)};
  std::iota(machine.usable_cores.begin(), machine.usable_cores.end(), 0);
  return machine;
}

Resources rank_of(const Machine& machine, int rank, int ranks, const RuntimeOptions& options = {}) {
  const Share share{rank, ranks};
  return choose_resources(machine, {share, share, share}, ranks, options);
}

}  // namespace

TEST_CASE("ranks on a node divide its cores and memory") {
  const Resources third = rank_of(node_with(16, 0), 2, 4);
  CHECK(third.cpus == 4);
  CHECK(third.binding == std::vector<unsigned>{8, 9, 10, 11});
  CHECK(third.host_bytes == 16e9);
}

TEST_CASE("threads are not bound when cores are too few, or when the user leaves some") {
  const Resources crowded = rank_of(node_with(2, 0), 3, 4);
  CHECK(crowded.cpus == 1);
  CHECK(crowded.crowded);
  CHECK(crowded.binding.empty());
  const Resources modest = rank_of(node_with(16, 0), 0, 1, {.cpus = 4});
  CHECK_FALSE(modest.crowded);
  CHECK(modest.binding.empty());
}

TEST_CASE("with a worker on every core, idle ones make way for the thread that submits") {
  const Resources all = rank_of(node_with(16, 0), 0, 1);
  CHECK(all.cpus == 16);
  CHECK(all.crowded);
}

TEST_CASE("workers that an address-space limit cannot hold are refused") {
  Machine machine = node_with(16, 0);
  machine.address_space = 2e9;
  CHECK_FAILS(OutOfResources, rank_of(machine, 0, 1), "ulimit -v or -d leaves 2 GB");
  CHECK(rank_of(machine, 0, 1, {.cpus = 2}).host_bytes < 1.2e9);
}

TEST_CASE(
    "workers are no more than the control group's quota pays for, and share no first cores with others") {
  Machine machine = node_with(96, 0);
  machine.quota = 8;
  const Resources alone = rank_of(machine, 0, 1);
  CHECK(alone.cpus == 8);
  CHECK(alone.binding.empty());
  CHECK_CONTAINS(alone.cpus_limit, "quota is the time of 8 cores");
  CHECK(rank_of(machine, 1, 4).cpus == 2);
  CHECK(rank_of(machine, 0, 1, {.cpus = 12}).cpus == 12);
  machine.quota = 0.2;
  CHECK(rank_of(machine, 0, 1).cpus == 1);
  machine.quota = 96;
  CHECK(rank_of(machine, 0, 1).cpus_limit.empty());
  CHECK(rank_of(machine, 0, 1).binding.size() == 96);
}

TEST_CASE("workers are no more than OpenBLAS has buffers for") {
  Machine machine = node_with(96, 0);
  machine.blas = blas_limit_of("OpenBLAS 0.3.21 MAX_THREADS=64", true);
  CHECK(rank_of(machine, 0, 1).cpus == 64);
  CHECK_CONTAINS(rank_of(machine, 0, 1).cpus_limit, "install 0.3.25 or later");
  CHECK(rank_of(machine, 0, 2).cpus == 48);
  CHECK_FAILS(OutOfResources, rank_of(machine, 0, 1, {.cpus = 65}), "has buffers for 64 callers");
}

#if TEGULA_WITH_CUDA
TEST_CASE("ranks divide the GPUs, or share them if those are fewer") {
  CHECK(rank_of(node_with(32, 4), 1, 2).gpus == std::vector{2, 3});
  const Resources shared = rank_of(node_with(32, 2), 3, 4);
  CHECK(shared.gpus == std::vector{1});
  CHECK(shared.ranks_per_gpu == 2);
}

TEST_CASE("a rank gets the GPUs that are beside its cores") {
  Machine machine = node_with(32, 4);
  machine.gpus[0].nearest_core = machine.gpus[2].nearest_core = 16;
  CHECK(rank_of(machine, 0, 2).gpus == std::vector{1, 3});
  CHECK(rank_of(machine, 2, 4).gpus == std::vector{0});
  CHECK(rank_of(machine, 2, 4).binding.front() == 16);
  CHECK(rank_of(machine, 0, 1).gpus == std::vector{0, 1, 2, 3});
}

TEST_CASE("a GPU's streams get cores of their own only if there are enough") {
  const Resources roomy = rank_of(node_with(16, 1), 0, 1);
  CHECK(roomy.thread_per_gpu_worker);
  CHECK(roomy.workers_per_gpu == 8);
  CHECK(roomy.cpus == 7);
  CHECK(rank_of(node_with(12, 1), 0, 1, {}).workers_per_gpu == 6);
  const Resources tight = rank_of(node_with(1, 1), 0, 1);
  CHECK_FALSE(tight.thread_per_gpu_worker);
  CHECK(tight.cpus == 1);
  CHECK(tight.crowded);
}
#endif

}  // namespace tegula::test
