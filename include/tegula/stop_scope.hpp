#pragma once

#include <stop_token>

#include "tegula/export.h"

namespace tegula {

/// While it exists, the calls that this thread makes can be ended early through the token. Their tasks that
/// have not begun are then left out, and they throw Stopped. An analysis on the calling thread is still
/// completed. It is enough that one rank stops.
///
/// A matrix that such a call wrote to is lost. A Solver serves again, but may first have to factor.
class TEGULA_EXPORT StopScope {
 public:
  /// Scopes may be nested, and the innermost counts.
  explicit StopScope(std::stop_token token);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

 private:
  std::stop_token token_;
  const std::stop_token* earlier_;
};

}  // namespace tegula
