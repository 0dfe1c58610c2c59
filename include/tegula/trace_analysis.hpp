#pragma once

#include <memory>
#include <string>

#include "tegula/types.hpp"

namespace tegula {

namespace detail {
struct Study;
}  // namespace detail

/// What bound a run that a TraceRecorder recorded. It needs no runtime. Copies share it.
class TEGULA_EXPORT TraceAnalysis {
 public:
  /// Throws InvalidInput for a file that is no trace, and OutOfResources if it would take more than this.
  explicit TraceAnalysis(const std::string& path, double available_bytes = 1e15);

  /// The report, as text or as a JSON object. If there is another trace, it is compared with that.
  [[nodiscard]] std::string text(const TraceAnalysis* other = nullptr) const;
  [[nodiscard]] std::string json(const TraceAnalysis* other = nullptr) const;
  /// The same as a page, with a chart of the tasks.
  void write_page(const std::string& path, const TraceAnalysis* other = nullptr) const;
  /// The task graph, for Graphviz. Throws InvalidInput if it is too large to draw.
  void write_dot(const std::string& path) const;

 private:
  std::shared_ptr<const detail::Study> study_;
};

}  // namespace tegula
