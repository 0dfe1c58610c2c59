#pragma once

#include "drivers/cli/solving/solution.hpp"

namespace tegula::detail {

/// Solves a kernel's problem by ULV and GMRES.
template <class T>
Solution solve_compressed(Runtime& runtime, const Problem& problem, const MatrixFlags& flags,
                          const Attempt& attempt, bool show_progress);

}  // namespace tegula::detail
