#pragma once

// The process's one runtime, for the calls that take none.

#include <memory>

#include "tegula/runtime.hpp"

namespace tegula::detail {

/// Starts one, in place of any that `context_for` has left idle.
std::shared_ptr<Context> start_context(const RuntimeOptions& options);

/// Null if there is none, or only one of `context_for`.
std::shared_ptr<Context> users_context();

/// That one, or else one in which this process works alone, and which is kept for later calls.
std::shared_ptr<Context> context_for(bool wants_gpus);

}  // namespace tegula::detail
