#pragma once

/// \file
/// Recording a trace of the tasks.

#include <memory>
#include <string>

#include "tegula/runtime.hpp"

namespace tegula {

namespace detail {
class Recording;
}  // namespace detail

/// Records the tasks that are submitted while it exists. Rank 0 writes those of all ranks as Chrome
/// trace-event JSON, compressed if the name ends in `.gz`. TraceAnalysis reads that file. A runtime has one
/// recorder at a time.
class TEGULA_EXPORT TraceRecorder {
 public:
  /// Waits for earlier tasks, and starts to record. Throws InvalidInput if the runtime has a recorder
  /// already, or if the file cannot be written.
  TraceRecorder(Runtime& runtime, const std::string& path);
  TraceRecorder(const TraceRecorder&) = delete;
  TraceRecorder& operator=(const TraceRecorder&) = delete;
  /// Calls finish() unless you have, so a run that throws still leaves its trace. It cannot report a failure
  /// to write.
  ~TraceRecorder();

  /// Waits for all tasks and writes the file. Throws an Error if that fails.
  void finish();

 private:
  std::unique_ptr<detail::Recording> recording_;
};

}  // namespace tegula
