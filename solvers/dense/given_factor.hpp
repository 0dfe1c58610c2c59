#pragma once

#include "core/tasks/pending.hpp"
#include "solvers/operations/arguments.hpp"
#include "tegula/cholesky.hpp"

namespace tegula::detail {

/// The factorization whose factor is in these triangular tiles. It is for solves and inverses, and has no
/// determinant.
template <class T>
Cholesky<T> cholesky_with(const Tiles<T>& factor) {
  return Internals::make<Cholesky<T>>(factor, future_of({factor.context(), {}}, []() -> Determinant {
                                        throw InvalidInput("a factor that was given has no determinant");
                                      }));
}

}  // namespace tegula::detail
