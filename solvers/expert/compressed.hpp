#pragma once

#include "solvers/expert/approach.hpp"

namespace tegula::detail {

/// The approach by ULV and GMRES.
template <class T>
std::unique_ptr<Approach<T>> compressed(Setting setting, const KernelMatrix<T>& a);

}  // namespace tegula::detail
