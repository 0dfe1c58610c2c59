#pragma once

#include <functional>
#include <memory>

#include "tegula/runtime.hpp"

namespace tegula {

namespace detail {
struct JobState;
}  // namespace detail

/// The ranks and the hardware that a runtime with these options would have, without its workers. It serves to
/// read files before that starts. Copies share it. On several ranks all but `rank` and `ranks` is collective.
class TEGULA_EXPORT Job {
 public:
  /// It starts MPI as a Runtime would.
  explicit Job(const RuntimeOptions& options = {.local = true});

  [[nodiscard]] int rank() const;
  [[nodiscard]] int ranks() const;
  /// Throws as a Runtime's constructor would, for options that the machine cannot meet.
  [[nodiscard]] Hardware hardware() const;
  /// Runs `work` on each rank, and throws on all if it threw on any.
  void together(const std::function<void()>& work) const;

 private:
  friend struct detail::Internals;
  [[nodiscard]] const std::shared_ptr<detail::JobState>& storage() const { return state_; }

  std::shared_ptr<detail::JobState> state_;
};

}  // namespace tegula
