#pragma once

#include "solvers/iterative/row_weights.hpp"

namespace tegula::detail {

inline double worst_of(const std::vector<double>& values) {
  double worst = 0;
  for (const double value : values) worst = joined(Join::maximum, worst, value);
  return worst;
}

/// Each column's relative residual, as given and with the rows equilibrated.
struct Residuals {
  std::vector<double> given;
  /// Empty if they were not computed.
  std::vector<double> scaled;

  [[nodiscard]] double worse(std::size_t j) const {
    return scaled.empty() ? given[j] : joined(Join::maximum, given[j], scaled[j]);
  }
  [[nodiscard]] double worst() const { return joined(Join::maximum, worst_of(given), worst_of(scaled)); }
};

/// Measures an iteration's residuals in both ways. The iteration keeps them divided by b's largest entry,
/// which keeps inner products in range.
template <class T>
class ResidualGauge {
 public:
  /// Lengths that have been submitted.
  struct Lengths {
    Tiles<T> given;
    std::optional<Tiles<T>> scaled = std::nullopt;
  };

  /// It waits, and throws InvalidInput unless b is finite. `room` is a matrix like b.
  ResidualGauge(const OperatorSource<T>& a, const Operator<T>& multiply, Sweep<T>& sweep, Tiles<T> b,
                const Tiles<T>& room);

  /// b's largest entry in each column.
  [[nodiscard]] const Tiles<T>& scales() const { return scales_; }
  /// None if all rows have one size, so that the two residuals are one.
  [[nodiscard]] const std::optional<RowWeights<T>>& rows() const { return rows_; }
  /// For uneven rows: a residual that is small with these weights is small in both ways.
  [[nodiscard]] Tiles<T> both_weights() const;

  /// Waits for those of x, and leaves its residual in r.
  // NOLINTNEXTLINE(modernize-use-nodiscard): r may be all that is wanted
  Residuals of_answer(const Tiles<T>& x, const Tiles<T>& r) const;
  /// Those of a recurrence's residual.
  [[nodiscard]] Lengths measure(const Tiles<T>& r, bool also_scaled) const;
  /// It waits.
  [[nodiscard]] Residuals relative(const Lengths& lengths) const;

 private:
  const Operator<T>& multiply_;
  Sweep<T>& sweep_;
  Tiles<T> b_;
  Tiles<T> scales_;
  std::optional<RowWeights<T>> rows_;
  /// The largest entry of b with its rows equilibrated.
  Tiles<T> scaled_scales_;
  /// These turn the iteration's residual into the equilibrated one, over that entry.
  Tiles<T> weights_;
  /// The lengths of b, over its largest entry.
  Residuals of_b_;
};

}  // namespace tegula::detail
