#pragma once

#include "core/mpi/communicator.hpp"
#include "traces/file/trace.hpp"

namespace tegula::detail {

/// Turns this rank's StarPU times into nanoseconds on rank 0's clock. The clocks are compared at the start
/// and at the end of the recording, and taken to drift evenly in between.
class SharedClock {
 public:
  /// Both are collective.
  explicit SharedClock(const Communicator& ranks);
  void stop();

  Nanoseconds operator()(double starpu_microseconds) const;

 private:
  struct Reading {
    double starpu_microseconds = 0;
    Nanoseconds on_rank_0 = 0;
  };

  [[nodiscard]] Reading read() const;

  const Communicator& ranks_;
  Reading first_;
  Reading last_;
  Nanoseconds origin_;
};

}  // namespace tegula::detail
