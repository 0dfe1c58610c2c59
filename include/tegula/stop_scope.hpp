#pragma once

/// \file
/// Ending calls early.

#include <stop_token>

#include "tegula/export.h"

namespace tegula {

/// While it exists, a stop token can end the calls that this thread makes. Their tasks that have not begun
/// are then skipped, and the calls throw Stopped. An analysis on the calling thread is completed first. On
/// several ranks it is enough that one rank stops.
///
/// The contents of a matrix that such a call wrote to are lost. A Solver stays usable, but may have to factor
/// again.
class TEGULA_EXPORT StopScope {
 public:
  /// Makes this thread's calls obey `token`. Scopes may be nested, and the innermost counts.
  explicit StopScope(std::stop_token token);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

 private:
  std::stop_token token_;
  const std::stop_token* earlier_;
};

}  // namespace tegula
