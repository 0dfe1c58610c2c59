#pragma once

#include "bindings/lapack/call.hpp"
#include "tegula/runtime.hpp"

namespace tegula::detail {

/// Gives LAPACK's `info`, or `declined`. It computes in tiles of its own, and sets `has_written` before it
/// changes an array.
int run_routine(Runtime& runtime, const LapackCall& call, bool& has_written);

}  // namespace tegula::detail
