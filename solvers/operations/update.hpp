#pragma once

#include "codelets/dense/dense.hpp"
#include "core/tasks/flow.hpp"

namespace tegula::detail {

/// Submits c = alpha a b + beta c, as gemv where that can do it.
template <class T>
void submit_product(Flow& flow, T alpha, const TileRef<T>& a, const TileRef<T>& b, T beta,
                    const TileRef<T>& c) {
  const auto [rows, columns] = c.set->extent(c.position);
  const bool one_column = c.orientation(rows, columns).second == 1;
  if (one_column && !a.orientation.conjugates_only() && !b.orientation.conjugated &&
      !c.orientation.conjugated) {
    flow.submit(gemv<T>, alpha, a, b, beta, c);
  } else {
    flow.submit(gemm<T>, alpha, a, b, beta, c);
  }
}

}  // namespace tegula::detail
