#pragma once

#include "solvers/expert/approach.hpp"
#include "solvers/given/sparse_matrix.hpp"

namespace tegula::detail {

/// The approach by an iterative method. It refers to the matrix.
template <class T>
std::unique_ptr<Approach<T>> iterated(Setting setting, const SparseMatrix<T>& a);

}  // namespace tegula::detail
