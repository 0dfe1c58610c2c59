#pragma once

#include <stop_token>

namespace tegula::detail {

/// That of this thread's StopScope, or one that never stops.
std::stop_token callers_stop_token();

}  // namespace tegula::detail
