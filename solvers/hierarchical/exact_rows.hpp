#pragma once

// Rows of a product with a kernel matrix, with nothing compressed. They judge all that is.

#include "solvers/hierarchical/clustered.hpp"

namespace tegula::detail {

/// Up to a thousand places in the tree, one from each stretch of it. Another seed gives other ones.
std::vector<Index> sampled_places(Index points, unsigned seed);
std::vector<Site> sites_of(const ClusterTree& tree, const std::vector<Index>& places);

/// Those rows of K x, column by column, on every rank. x is cut as the matrix's vectors. It waits.
template <class T>
std::vector<T> exact_rows(const Clustered<T>& a, std::span<const Site> rows, const Tiles<T>& x);

/// All rows, for columns that every rank holds whole.
template <class T>
std::vector<T> exact_product(const KernelMatrix<T>& a, const std::vector<T>& x);

/// The largest sum of magnitudes in a thousand rows, which is at most ‖K‖∞.
template <class T>
double sampled_norm(const Clustered<T>& a);

}  // namespace tegula::detail
