#pragma once

#include "drivers/cli/solving/solution.hpp"

namespace tegula::detail {

/// Reaches the goal by the attempt's direct method, and judges the answer against the matrix as it was given.
/// Without an ordering the factor is dense.
template <class T>
Solution factor_and_check(Runtime& runtime, const Problem& problem, const MatrixFlags& flags,
                          const Attempt& attempt, std::optional<Ordering> ordering, Index tile,
                          bool show_progress);

}  // namespace tegula::detail
