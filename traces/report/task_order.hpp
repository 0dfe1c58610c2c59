#pragma once

#include <optional>

#include "traces/file/trace.hpp"

namespace tegula::detail {

/// Puts each task after its predecessors; an order that is so already stays. If there is a cycle, changes
/// nothing and returns a task on it.
std::optional<Place> sort_after_predecessors(Trace& trace);

}  // namespace tegula::detail
