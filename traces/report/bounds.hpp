#pragma once

#include <vector>

#include "traces/file/trace.hpp"

namespace tegula::detail {

/// What each task cost, in nanoseconds: its duration on a core, and on a GPU 1/k of each moment in which k
/// tasks ran there.
std::vector<double> charged_times(const Trace& trace);

/// Tasks with one codelet and one size get one number, counted from 0.
std::vector<Place> classes_of_like_tasks(const Trace& trace);

struct Bounds {
  /// In seconds.
  double critical_path = 0;
  double area = 0;
  /// The tasks on the critical path, from first to last.
  std::vector<Place> path;
};

/// Times that no schedule of these tasks on these workers beats. docs/reference/traces.md states what they
/// assume.
Bounds find_bounds(const Trace& trace, const std::vector<double>& charged, const std::vector<Place>& classes);

}  // namespace tegula::detail
