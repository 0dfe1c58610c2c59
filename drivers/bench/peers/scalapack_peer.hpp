#pragma once

#include "drivers/bench/case.hpp"

namespace tegula::detail {

/// pdpotrf on the test matrix, with each rank's cores as OpenBLAS's threads, at the best grid, triangle and
/// block size.
Measurement measure_scalapack(const Trial& trial, int threads);

}  // namespace tegula::detail
