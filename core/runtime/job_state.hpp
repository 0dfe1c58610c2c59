#pragma once

#include "core/machine/resources.hpp"
#include "tegula/job.hpp"

namespace tegula::detail {

/// What stands behind a Job.
struct JobState {
  explicit JobState(const RuntimeOptions& given) : options(given), ranks(given) {}

  /// It is made when it is first asked for, which is collective.
  const Plan& plan();

  RuntimeOptions options;
  Communicator ranks;
  std::optional<Plan> made_plan;
};

Hardware hardware_of(const Machine& machine, const Resources& resources, int ranks);

}  // namespace tegula::detail
