#pragma once

#include "core/tasks/pending.hpp"
#include "solvers/operations/arguments.hpp"
#include "tegula/cholesky.hpp"

namespace tegula::detail {

/// The factorization with this triangular factor. It is for solves and inverses, and has no determinant.
template <class T>
Cholesky<T> cholesky_with(TileMatrix<T> factor) {
  const std::shared_ptr<Context> context = form_of(factor).context();
  return Internals::make<Cholesky<T>>(std::move(factor), future_of({context, {}}, []() -> Determinant {
                                        throw InvalidInput("a factor that was given has no determinant");
                                      }));
}

template <class T>
Cholesky<T> cholesky_with(const Tiles<T>& factor) {
  return cholesky_with(as_matrix(factor));
}

}  // namespace tegula::detail
