#pragma once

// Rows of a product with a kernel matrix, with nothing compressed. They judge all that is.

#include "tegula/solvers/clustered.hpp"

namespace tegula::detail {

/// The rows that a check takes: all if that is cheap, and else a thousand, one from each stretch of the tree.
/// Another seed gives other ones.
template <class T>
std::vector<Site> rows_to_check(const Clustered<T>& a, unsigned seed);

/// Those rows of K x, column by column, on every rank. x is cut as the matrix's vectors. It waits.
template <class T>
std::vector<T> exact_rows(const Clustered<T>& a, std::span<const Site> rows, const Tiles<T>& x);

/// All rows, for columns that every rank holds whole.
template <class T>
std::vector<T> exact_product(const KernelMatrix<T>& a, const std::vector<T>& x);

/// The largest sum of magnitudes in a thousand rows, which is at most ‖K‖∞.
template <class T>
double sampled_norm(const Clustered<T>& a);

/// All of x, in the user's order, on every rank. It waits.
template <class T>
std::vector<T> whole_of(const Tiles<T>& x);

/// What `whole`, in that order, has in those rows.
template <class T>
std::vector<T> rows_of_whole(const std::vector<T>& whole, Index order, std::span<const Site> rows) {
  std::vector<T> some;
  for (Index top = 0; top < std::ssize(whole); top += order) {
    for (const Site& site : rows) some.push_back(whole[top + site.row]);
  }
  return some;
}

}  // namespace tegula::detail
