#pragma once

#include "solvers/lstsq/listed_matrix.hpp"
#include "solvers/lstsq/tall_system.hpp"

namespace tegula::detail {

/// Its factor is the sparse LDL of the augmented system. A dense system takes over if B is rank-deficient.
template <class T>
std::unique_ptr<TallSystem<T>> sparse_system(std::shared_ptr<Context> context,
                                             std::shared_ptr<const ListedMatrix<T>> b,
                                             const LstsqOptions& options);

}  // namespace tegula::detail
