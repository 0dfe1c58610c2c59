#pragma once

#include <string>

#include "core/base/json.hpp"
#include "traces/file/trace.hpp"

namespace tegula::detail {

inline constexpr int trace_format_version = 2;

/// All that the file says besides its events.
Json header_of(const Trace& trace);

void write_trace(const std::string& path, const Trace& trace);

/// Throws InvalidInput for a file that is not a whole trace within the limits, or whose graph has a cycle,
/// and OutOfResources if its analysis would take more than `available_bytes`. Tasks come after their
/// predecessors.
Trace read_trace(const std::string& path, double available_bytes = 1e15);

}  // namespace tegula::detail
