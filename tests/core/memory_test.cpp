// What happens when the program takes memory that the runtime has counted on.

#include <sys/mman.h>
#include <sys/resource.h>

#include <thread>

#include "core/machine/machine.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/hardware.hpp"

namespace tegula::test {
namespace {

std::shared_ptr<void> all_address_space_but(double left) {
  const auto bytes = static_cast<std::size_t>(detail::address_space_left() - left);
  void* first = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(first != MAP_FAILED);
  return {first, [bytes](void* mapping) { munmap(mapping, bytes); }};
}

void limit_address_space(double more) {
  const auto bytes = static_cast<rlim_t>(detail::kernel_figure("/proc/self/status", "VmSize:") + more);
  const rlimit limit{bytes, bytes};
  REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
}

TileMatrix<double> twice_the_identity(Runtime& runtime, Index n, Index tile) {
  return TileMatrix<double>::generate(runtime, n, n, [](Index i, Index j) { return i == j ? 2.0 : 0.0; },
                                      {Structure::hermitian_lower, tile});
}

bool factors_rightly(Runtime& runtime) {
  return std::abs(cholesky(twice_the_identity(runtime, 600, 200)).log_determinant().get() -
                  600 * std::log(2.0)) < 1e-9;
}

}  // namespace

TEST_CASE("scenario: memory is taken and freed between calls", "[.]") {
  limit_address_space(4e9);
  std::shared_ptr<void> taken = all_address_space_but(1.5e9);
  Runtime runtime({.cpus = 1, .gpus = 0});
  const auto gigabytes = [&](double count) {
    // Measurements are at least 20 ms apart.
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    return TileMatrix<double>::zeros(runtime, 10'000, static_cast<Index>(12'500 * count));
  };
  CHECK_FAILS(OutOfResources, gigabytes(2), "does not fit");
  taken.reset();
  CHECK_NOTHROW(gigabytes(2));
  taken = all_address_space_but(0.5e9);
  CHECK_FAILS(OutOfResources, gigabytes(0.6), "does not fit");
  CHECK(factors_rightly(runtime));
}

TEST_CASE("scenario: memory is taken after it was reserved", "[.]") {
  limit_address_space(4e9);
  Runtime runtime({.cpus = 1, .gpus = 0});
  REQUIRE(factors_rightly(runtime));
  {
    // Its tiles are allocated when a task first needs them.
    auto a = TileMatrix<double>::zeros(runtime, 9000, 9000, {Structure::hermitian_lower, 3000});
    const std::shared_ptr<void> taken = all_address_space_but(40e6);
    CHECK_FAILS(OutOfResources, cholesky(std::move(a)).log_determinant().get(),
                "the memory of the host ran out");
  }
  CHECK(factors_rightly(runtime));
}

TEST_CASE("memory is measured when it is reserved, and a failed allocation ends the call", "[.machines]") {
  check_scenario("memory is taken and freed between calls");
  check_scenario("memory is taken after it was reserved");
}

}  // namespace tegula::test
