#include "tegula/equilibration.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "solvers/checked/scaled_matrix.hpp"
#include "solvers/operations/arguments.hpp"

namespace tegula {

using namespace detail;

namespace {

/// Weights on their way to balancing a matrix.
template <class T>
class Balance {
 public:
  Balance(const RowMeasure& measure, Index rows, Index columns)
      : measure_(measure), weights_{std::vector<double>(rows, 1), std::vector<double>(columns, 1)} {}

  /// Takes the largest entry of each row, and then of each column, to 1; or the other way round.
  void one_by_one(Orientation first) {
    for (const Orientation side : {first, first.then(as_transpose)}) adjust(side, largest_in(side), 1);
  }

  /// Ruiz's method, which keeps a symmetric matrix symmetric. Each step halves the exponents that remain.
  void both_at_once() {
    constexpr int most_steps = 12;
    bool changed = true;
    for (int step = 0; changed && step < most_steps; ++step) {
      const std::vector<double> of_rows = largest_in({});
      changed = adjust(as_transpose, largest_in(as_transpose), 2);
      changed = adjust({}, of_rows, 2) || changed;
    }
    one_by_one({});
  }

  [[nodiscard]] const Equilibration& weights() const { return weights_; }

  [[nodiscard]] bool was_mild() const {
    return !saw_zero_ && !are_uneven(weights_.rows) && !are_uneven(weights_.columns);
  }

  /// The power of two by which the weights multiply the determinant.
  [[nodiscard]] Index gain() const {
    Index sum = 0;
    for (const double weight : weights_.rows) sum += std::ilogb(weight);
    for (const double weight : weights_.columns) sum += std::ilogb(weight);
    return sum;
  }

 private:
  [[nodiscard]] std::vector<double> largest_in(Orientation side) const {
    return measure_(Join::maximum, side.transposed ? Op::transpose : Op::none, &weights_);
  }

  // Divides each weight by about this root of its line's size. Both it and its reciprocal stay in range.
  bool adjust(Orientation side, const std::vector<double>& sizes, int root) {
    constexpr int widest = std::numeric_limits<Real<T>>::max_exponent - 2;
    std::vector<double>& weights = side.transposed ? weights_.columns : weights_.rows;
    const std::vector<double> before = weights;
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      saw_zero_ = saw_zero_ || sizes[k] == 0;
      if (sizes[k] > 0 && std::isfinite(sizes[k]))
        weights[k] = std::ldexp(
            1.0, std::clamp(std::ilogb(weights[k]) - std::ilogb(sizes[k]) / root, -widest, widest));
    }
    return weights != before;
  }

  const RowMeasure& measure_;
  Equilibration weights_;
  /// It may have underflowed.
  bool saw_zero_ = false;
};

}  // namespace

// A sparse matrix has many balanced scalings. The one with the largest determinant is the farthest from
// singular.
template <class T>
Equilibration detail::equilibration_by(const RowMeasure& measure, Index rows, Index columns) {
  Balance<T> by_rows(measure, rows, columns);
  by_rows.one_by_one({});
  if (by_rows.was_mild()) return by_rows.weights();
  Balance<T> by_columns(measure, rows, columns);
  by_columns.one_by_one(as_transpose);
  Balance<T> by_both(measure, rows, columns);
  by_both.both_at_once();
  const std::array candidates{&by_rows, &by_columns, &by_both};
  return std::ranges::max(candidates, {}, &Balance<T>::gain)->weights();
}

template <Scalar T>
Equilibration equilibration(const TileMatrix<T>& a) {
  return equilibration_by<T>(row_measure_of(input(a)), a.rows(), a.columns());
}

#define TEGULA_INSTANTIATE(T)                                                          \
  template Equilibration detail::equilibration_by<T>(const RowMeasure&, Index, Index); \
  template Equilibration equilibration(const TileMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
