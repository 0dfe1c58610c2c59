#include <cmath>

#include "core/machine/control_group.hpp"
#include "core/machine/openblas.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace tegula::test {

TEST_CASE("a control group's limits are the tightest of its own and its parents', less what others hold") {
  const Scratch mount;
  for (const char* folder : {"job/step", "cpu/job", "memory/job"})
    std::filesystem::create_directories(mount.path(folder));
  const auto limits_in = [&](const char* membership) {
    return detail::group_limits(100, mount.write("membership", membership), mount.path(""));
  };
  CHECK(std::isinf(limits_in("0::/job/step\n").cores));
  CHECK(std::isinf(limits_in("0::/job/step\n").free_bytes));

  mount.write("job/step/cpu.max", "max 100000\n");
  mount.write("job/cpu.max", "250000 100000\n");
  mount.write("job/step/memory.max", "max\n");
  mount.write("job/memory.max", "8000\n");
  CHECK(limits_in("0::/job/step\n").cores == 2.5);
  CHECK(limits_in("0::/job/step\n").free_bytes == 7900);
  mount.write("job/memory.stat", "anon 3000\nfile 4000\nshmem 500\nanon_thp 2000\n");
  CHECK(limits_in("0::/job/step\n").free_bytes == 4500);

  mount.write("cpu/cpu.cfs_quota_us", "-1\n");
  mount.write("cpu/cpu.cfs_period_us", "100000\n");
  mount.write("cpu/job/cpu.cfs_quota_us", "400000\n");
  mount.write("cpu/job/cpu.cfs_period_us", "50000\n");
  mount.write("memory/job/memory.limit_in_bytes", "6000\n");
  mount.write("memory/job/memory.stat",
              "rss 10\nshmem 10\ntotal_cache 900\ntotal_rss 1000\ntotal_shmem 200\n");
  const detail::GroupLimits version_1 = limits_in("5:cpuset:/\n4:cpu,cpuacct:/job\n3:memory:/job\n0::/\n");
  CHECK(version_1.cores == 8);
  CHECK(version_1.free_bytes == 4800);
  CHECK(std::isinf(limits_in("5:cpuset:/job\n").cores));
}

TEST_CASE("OpenBLAS takes as many callers as it has buffers to spare") {
  const auto callers = [](const char* configuration, bool is_parallel = true) {
    return detail::blas_limit_of(configuration, is_parallel).callers;
  };
  CHECK(callers("OpenBLAS 0.3.21 NO_LAPACKE DYNAMIC_ARCH NO_AFFINITY Zen MAX_THREADS=64") == 64);
  CHECK(callers("OpenBLAS 0.3.9 Haswell MAX_THREADS=8") == 42);
  CHECK(callers("OpenBLAS 0.3.26 DYNAMIC_ARCH Zen MAX_THREADS=64") > 256);
  CHECK(callers("OpenBLAS 0.3.26 DYNAMIC_ARCH Zen SINGLE_THREADED", false) == 1);
}

}  // namespace tegula::test
