#pragma once

#include <functional>

#include "solvers/expert/attempt.hpp"

namespace tegula::detail {

/// Calls `work` with this attempt and then with those that take over from it, until it returns. If all fail,
/// it throws the failure that says the most.
void try_attempts(Attempt attempt, const Problem& problem, const std::function<void(const Attempt&)>& work);

}  // namespace tegula::detail
