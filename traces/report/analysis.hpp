#pragma once

#include <map>
#include <vector>

#include "traces/report/bounds.hpp"
#include "traces/report/causes.hpp"

namespace tegula::detail {

// Times here are in seconds.

struct WorkerTimes {
  double busy = 0;
  double waiting_for_data = 0;
  double idle = 0;
};

struct CodeletTotals {
  Index count = 0;
  double time = 0;
  double flops = 0;
  double charged = 0;

  [[nodiscard]] double rate() const { return time > 0 ? flops / time : 0; }
};

struct Outlier {
  Place task = 0;
  double time = 0;
  double median = 0;
};

/// The last task to end, the last of its predecessors to end, and so on back.
struct EndingChain {
  std::vector<Place> tasks;
  /// By place in the trace's names.
  std::map<Place, CodeletTotals> codelets;
  /// What the chain waited for between its tasks.
  double submission = 0;
  double messages = 0;
  double worker = 0;
  double data = 0;
};

struct Analysis {
  Nanoseconds first_start = 0;
  double makespan = 0;
  double flops = 0;
  Bounds bounds;
  Causes causes;
  std::vector<WorkerTimes> workers;
  std::map<std::pair<Place, WorkerKind>, CodeletTotals> codelets;
  /// The worst first.
  std::vector<Outlier> outliers;
  EndingChain chain;
  /// Tasks that start before a predecessor ends, which only clocks that disagree can cause.
  Index out_of_order = 0;
};

/// The tasks must come after their predecessors.
Analysis analyse(const Trace& trace);

}  // namespace tegula::detail
