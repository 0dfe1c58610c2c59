#pragma once

#include "solvers/hierarchical/kernel_source.hpp"

namespace tegula::detail {

/// What stands behind `KernelMatrix::product_at`. `both` is a, extended by the new points. It is not
/// compressed if the harmonic mean of the two counts is at most `most_exact`.
template <class T>
std::vector<T> cross_product(const KernelSource<T>& a, const KernelSource<T>& both, const std::vector<T>& x,
                             double tolerance, Index most_exact);

}  // namespace tegula::detail
