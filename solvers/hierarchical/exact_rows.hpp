#pragma once

// Rows of a product with a kernel matrix, with nothing compressed. They judge all that is.

#include "solvers/hierarchical/clustered.hpp"

namespace tegula::detail {

/// The rows that a check takes: all, if that is cheap. Otherwise they are a thousand, one from
/// each stretch of the tree, and the outliers.
template <class T>
class CheckedRows {
 public:
  /// Another seed gives other ones.
  CheckedRows(const Clustered<T>& a, unsigned seed);

  [[nodiscard]] const std::vector<Site>& sites() const { return sites_; }
  [[nodiscard]] Index count() const { return std::ssize(sites_); }
  /// What columns in the user's order have in these rows.
  [[nodiscard]] std::vector<T> of(const std::vector<T>& whole) const;
  /// Columns of these rows, scaled to about the lengths that they would have with all.
  [[nodiscard]] std::vector<T> weighted(std::vector<T> columns) const;
  /// The rows' places in the tree, from the one with the largest share of a column's length down.
  [[nodiscard]] std::vector<Index> by_size(const std::vector<T>& columns) const;

 private:
  Index order_;
  std::vector<Index> places_;
  std::vector<Site> sites_;
  /// The first ones, which stand for all.
  Index sampled_;
};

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
