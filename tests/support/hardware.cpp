#include "tests/support/hardware.hpp"

#include <cstdlib>
#include <optional>
#include <string>

#include "core/device/cuda.hpp"
#include "tests/support/catch_main.hpp"

namespace tegula::test {
namespace {

std::optional<Runtime> runtime;

}  // namespace

RuntimeOptions test_options() {
  const char* setting = std::getenv("TEGULA_TEST_ON");
  const std::string hardware = setting == nullptr ? "cores" : setting;
  // Idle workers poll, and a small machine would spend its time on that.
  const char* ranks = std::getenv("OMPI_COMM_WORLD_SIZE");
  if (ranks == nullptr) ranks = std::getenv("PMI_SIZE");
  const char* gpus = std::getenv("TEGULA_TEST_GPUS");
  const int cores = ranks != nullptr && std::stoi(ranks) > 2 ? 1 : 2;
  return {.cpus = hardware == "gpu" ? 0 : cores,
          .gpus = hardware == "cores" ? 0
                  : gpus == nullptr   ? 1
                                      : std::stoi(gpus)};
}

Runtime& shared_runtime() { return runtime ? *runtime : runtime.emplace(test_options()); }
void stop_shared_runtime() { runtime.reset(); }

}  // namespace tegula::test

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  if (tegula::test::test_options().gpus > 0 && tegula::detail::visible_gpus().empty()) return skipped;
  const int failures = tegula::test::run_tests(argc, argv);
  tegula::test::stop_shared_runtime();
  return failures == 0 ? 0 : 1;
}
