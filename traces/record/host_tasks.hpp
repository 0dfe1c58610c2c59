#pragma once

#include "core/runtime/context.hpp"

namespace tegula::detail {

/// Submits a task of the host program, and logs it if a trace is being recorded. Returns StarPU's status.
int submit_host_task(Context& context, starpu_task* task);

}  // namespace tegula::detail
