#pragma once

#include "core/machine/resources.hpp"

namespace tegula::detail {

/// The workers of the StarPU that the host program has started. Throws InvalidInput unless they can serve.
Resources resources_of_host(const Machine& machine, const Shares& shares, int ranks,
                            const RuntimeOptions& options);

}  // namespace tegula::detail
