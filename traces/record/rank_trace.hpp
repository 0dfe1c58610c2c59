#pragma once

#include <string>
#include <vector>

#include "core/tasks/task_log.hpp"
#include "traces/file/trace.hpp"

namespace tegula::detail {

/// One rank's part of a trace. Its tasks' predecessors are still origins, some of them messages.
struct RankTrace {
  Trace trace;
  std::vector<Origin> origins;
  std::vector<LoggedMessage> sent;
  std::vector<LoggedMessage> received;
};

/// For the journey to rank 0, which runs the same program.
std::string pack(const RankTrace& part);
RankTrace unpack(std::string_view bytes);

/// Joins the parts, and follows each message back to the task that wrote what it carried.
Trace merge(std::vector<RankTrace> parts);

}  // namespace tegula::detail
