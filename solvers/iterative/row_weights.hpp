#pragma once

#include <optional>

#include "solvers/iterative/operator_source.hpp"

namespace tegula::detail {

/// What equilibrates an operator's rows: the reciprocals of their sizes, and 0 for an empty one.
template <class T>
struct RowWeights {
  /// One column, or one for each vector.
  Tiles<T> weights;
  /// Whether the sizes differ so much, or are so far from 1, that an iteration cannot do without the weights.
  bool are_wild = false;
};

/// Waits, and gives none if all rows have one ordinary size. A size is the largest magnitude in the row or,
/// if the operator does not know that, in the row of a few products with random vectors like these.
template <class T>
std::optional<RowWeights<T>> row_weights(const OperatorSource<T>& a, const Operator<T>& multiply,
                                         Sweep<T>& sweep, const Tiles<T>& like);

}  // namespace tegula::detail
