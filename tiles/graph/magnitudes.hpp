#pragma once

// Logarithms are to base 2, and a gain is the logarithm of a weight.

#include "tiles/matrix/partition.hpp"

namespace tegula::detail {

/// A square matrix as compressed columns, with the logarithms of its entries' magnitudes.
struct Magnitudes {
  std::vector<Index> starts{0};
  std::vector<Vertex> rows;
  std::vector<float> logarithms;

  [[nodiscard]] Vertex order() const { return static_cast<Vertex>(starts.size() - 1); }
  /// Calls `visit(row, logarithm)`, also for zeros.
  void for_each_in(Vertex column, const auto& visit) const {
    for (Index k = starts[column]; k < starts[column + 1]; ++k) visit(rows[k], double{logarithms[k]});
  }
};

/// Those that make 1 the largest entry of each row.
std::vector<double> gains_of_rows(const Magnitudes& a);

/// Logarithms of weights.
struct Gains {
  std::vector<double> rows;
  std::vector<double> columns;
};

/// Those that bring all entries nearest to 1, by least squares of their logarithms, as Curtis and Reid do.
/// The scaled matrix hardly depends on how the given one was scaled.
Gains least_squares_gains(const Magnitudes& a);

/// Ruiz's steps from these towards a largest entry of 1 in each line. No line may be zero.
Gains balanced(const Magnitudes& a, Gains gains);

}  // namespace tegula::detail
