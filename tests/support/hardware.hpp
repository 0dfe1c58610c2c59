#pragma once

#include "tegula/tegula.hpp"

namespace tegula::test {

/// The workers that TEGULA_TEST_ON names: "cores" (the default), "gpu" alone, or "both".
/// TEGULA_TEST_GPUS is the number of GPUs for each rank, by default 1.
RuntimeOptions test_options();

/// Tests share a runtime with those options, since one with a GPU takes a second to start.
Runtime& shared_runtime();
/// Makes way for a test's own runtime.
void stop_shared_runtime();

}  // namespace tegula::test
