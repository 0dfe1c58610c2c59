#pragma once

#include "core/base/internals.hpp"
#include "solvers/iterative/krylov.hpp"
#include "tegula/linear_operator.hpp"
#include "tiles/ell/row_blocks.hpp"

namespace tegula::detail {

/// What stands behind a LinearOperator.
template <class T>
struct OperatorSource {
  /// Readies it for vectors like these, whose arithmetic goes through this sweep.
  std::function<Operator<T>(const Tiles<T>& like, const std::shared_ptr<Sweep<T>>& sweep)> bind;
  /// Its rows, and how it would have vectors cut, if it says.
  std::optional<Index> order = std::nullopt;
  std::optional<RowBlocks> blocks = std::nullopt;
  /// For a matrix that knows its entries: submits a column with the largest magnitude in each row.
  std::function<Tiles<T>()> largest_in_rows = nullptr;
  /// Whether its rows are known to be of like sizes.
  bool has_even_rows = false;
};

/// Null for the identity.
template <class T>
Operator<T> bound(const LinearOperator<T>& a, const Tiles<T>& like, const std::shared_ptr<Sweep<T>>& sweep) {
  const OperatorSource<T>* source = Internals::storage(a);
  return source == nullptr ? nullptr : source->bind(like, sweep);
}

}  // namespace tegula::detail
