#pragma once

#include "solvers/hierarchical/h2_product.hpp"

namespace tegula::detail {

/// b − A x, by a reference.
template <class T>
struct Residual {
  /// Whole columns, in the user's order.
  std::vector<T> entries;
  /// Of each column, with what the reference may have missed.
  std::vector<double> lengths;
  /// The places in the tree with the largest shares of them, in that order.
  std::vector<Index> worst;
  Index exact_rows = 0;
};

/// A compressed product, and the reference that checks all its rows. That is the kernel itself where this is
/// cheap, and otherwise a closer compression from other samples, of which the kernel checks some rows. Each
/// is built when it is first needed. All calls wait.
template <class T>
class CheckedProduct {
 public:
  CheckedProduct(std::shared_ptr<const Clustered<T>> a, Fidelity fidelity);
  /// One whose product with each column of x errs by at most its entry of `allowed`, or by its own rounding,
  /// and that product. The user's rows before `first_row` do not count, and are zero. Throws NumericalFailure
  /// if closer compression does not get there.
  static std::pair<CheckedProduct, std::vector<T>> within(std::shared_ptr<const Clustered<T>> a,
                                                          const Tiles<T>& x, std::vector<double> allowed,
                                                          Index first_row = 0);

  [[nodiscard]] const Fidelity& fidelity() const { return fidelity_; }
  [[nodiscard]] const std::shared_ptr<const H2Product<T>>& compressed();
  [[nodiscard]] Tiles<T> times(const Tiles<T>& x);
  [[nodiscard]] Tiles<T> reference_times(const Tiles<T>& x);
  /// b is in the user's order.
  [[nodiscard]] Residual<T> residual(const Tiles<T>& x, const std::vector<T>& b, Index first_row = 0);

 private:
  [[nodiscard]] std::vector<T> whole_reference_times(const Tiles<T>& x);
  [[nodiscard]] std::vector<Index> worst_places(const std::vector<T>& columns) const;

  std::shared_ptr<const Clustered<T>> a_;
  Fidelity fidelity_;
  std::shared_ptr<const H2Product<T>> compressed_;
  std::unique_ptr<const H2Product<T>> closer_;
  unsigned checks_ = 0;
};

/// Estimates of the lengths of A x's columns in the rows of these points, from a thousand of them.
template <class T>
std::vector<double> sampled_lengths(const Clustered<T>& a, std::span<const Site> points, const Tiles<T>& x);

/// Waits, and gives them to every rank.
template <class T>
std::vector<double> vector_norms(Join join, const Tiles<T>& x);

}  // namespace tegula::detail
