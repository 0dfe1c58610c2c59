#pragma once

/// \file
/// Reports on a recorded trace.

#include <memory>
#include <string>

#include "tegula/types.hpp"

namespace tegula {

namespace detail {
struct Study;
}  // namespace detail

/// An analysis of what limited the speed of a run that a TraceRecorder recorded. It needs no runtime. Copies
/// share it.
class TEGULA_EXPORT TraceAnalysis {
 public:
  /// Reads and analyses a trace. Throws InvalidInput if the file is not a trace, and OutOfResources if it
  /// would take more memory than `available_bytes`.
  explicit TraceAnalysis(const std::string& path, double available_bytes = 1e15);

  /// Gives the report as text. If `other` is given, the report compares the two runs.
  [[nodiscard]] std::string text(const TraceAnalysis* other = nullptr) const;
  /// Gives the report as a JSON object. If `other` is given, the report compares the two runs.
  [[nodiscard]] std::string json(const TraceAnalysis* other = nullptr) const;
  /// Writes the report and a chart of the tasks as one HTML file. If `other` is given, the report compares
  /// the two runs.
  void write_page(const std::string& path, const TraceAnalysis* other = nullptr) const;
  /// Writes the task graph for Graphviz. Throws InvalidInput if it has over 5000 tasks.
  void write_dot(const std::string& path) const;

 private:
  std::shared_ptr<const detail::Study> study_;
};

}  // namespace tegula
