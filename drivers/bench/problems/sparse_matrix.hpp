#pragma once

#include <span>
#include <vector>

#include "tegula/sparse.hpp"

namespace tegula::detail {

/// A square matrix in CSR with 32-bit indices, as the peers take it. Each row's columns rise.
struct CsrMatrix {
  /// The Laplacian on the cube with about n points, among 7 or 27 neighbours.
  static CsrMatrix stencil(Index n, int points);
  /// A row has k entries or more with the chance k^−1.2, and at most 100,000, in random columns.
  static CsrMatrix skewed(Index n);

  /// With this added to the diagonal entries that it has.
  [[nodiscard]] CsrMatrix shifted(double shift) const;

  [[nodiscard]] Index order() const { return std::ssize(starts) - 1; }
  [[nodiscard]] SparsePattern pattern() const {
    return {SparseFormat::compressed_rows, order(), order(), starts, columns};
  }
  [[nodiscard]] double bytes() const;

  [[nodiscard]] std::vector<double> random_vector() const;

  // By plain loops in extended precision.
  /// The largest error of y = A x, relative to its row of |A| |x|.
  [[nodiscard]] double error_of_product(std::span<const double> x, std::span<const double> y) const;
  /// ‖b − A x‖₂ / ‖b‖₂
  [[nodiscard]] double residual(std::span<const double> x, std::span<const double> b) const;
  /// ‖b − A x‖∞ / (‖A‖∞ ‖x‖∞ + ‖b‖∞)
  [[nodiscard]] double backward_error(std::span<const double> x, std::span<const double> b) const;

  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<double> values;
};

}  // namespace tegula::detail
