#pragma once

/// \file
/// The ranks and hardware of a runtime that has yet to start.

#include <functional>
#include <memory>

#include "tegula/runtime.hpp"

namespace tegula {

namespace detail {
struct JobState;
}  // namespace detail

/// The ranks and the hardware that a Runtime would have, without its workers. Pass it to read_matrix() and
/// the other file calls, so that ranks can share a file before the runtime starts. Copies share one state.
class TEGULA_EXPORT Job {
 public:
  /// Makes the job of a runtime with these options, and starts MPI if that runtime would. By default the
  /// process works alone. On several ranks it is collective.
  explicit Job(const RuntimeOptions& options = {.local = true});

  /// This process's rank, counted from 0.
  [[nodiscard]] int rank() const;
  /// The number of ranks.
  [[nodiscard]] int ranks() const;
  /// Gives the hardware that the runtime would use. It is collective, and throws as Runtime's constructor
  /// would for options that the machine cannot meet.
  [[nodiscard]] Hardware hardware() const;
  /// Runs `work` on each rank, and throws on all ranks if it threw on any. It is collective.
  void together(const std::function<void()>& work) const;

 private:
  friend struct detail::Internals;
  [[nodiscard]] const std::shared_ptr<detail::JobState>& storage() const { return state_; }

  std::shared_ptr<detail::JobState> state_;
};

}  // namespace tegula
