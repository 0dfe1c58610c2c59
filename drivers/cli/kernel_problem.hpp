#pragma once

#include "drivers/cli/solving/solution.hpp"

namespace tegula::detail {

/// Throws InvalidInput for what is wrong whatever the points are.
void check_kernel_flags(const MatrixFlags& flags);

/// The matrix of the flags' kernel at their file's points, all of which every rank reads.
Problem read_kernel(const MatrixFlags& flags, const Resources& resources, const ReadOptions& options);

/// Throws NumericalFailure if a dense factor's answer misses a tolerance that holds for it: one that was
/// given, or the default if ULV might as well have been chosen.
void require_tolerance(const MatrixFlags& flags, const Solution& solution);

}  // namespace tegula::detail
