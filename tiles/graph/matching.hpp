#pragma once

// A row for each column, such that those entries have the greatest product, as in Duff and Koster's method.
// Its dual variables scale them to about 1, and all others to no more.

#include "tiles/graph/magnitudes.hpp"

namespace tegula::detail {

struct Matching {
  /// That of each column.
  Order rows;
  Gains gains;
};

/// The diagonal, with weights that make 1 the largest entry of each row and column. The columns' are found
/// first, for these of the rows.
Matching diagonal_matching(const Magnitudes& a, const std::vector<double>& row_gains);

/// Unless it is to be exact, it keeps the rows of `usual` if each of those entries is nearly as large as any.
/// Their product may still be far smaller. Throws NumericalFailure if there is no matching, as the matrix is
/// then singular whatever its values are.
Matching best_matching(const Magnitudes& a, Matching usual, bool is_exact = false);

/// Whether the transposes of its entries are nearly as large, as in a symmetric or skew matrix however
/// scaled.
bool is_reversible(const Magnitudes& a, const Matching& matching);

/// For a reversible matching: each row's partner in a pivot of two, or itself. A cycle of the matching gives
/// pairs of neighbours.
Order partners_in(const Magnitudes& a, const Matching& matching);

bool is_odd(const Order& permutation);

}  // namespace tegula::detail
