#include "tegula/solvers/equilibration.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/scaling.hpp"

namespace tegula {

using namespace detail;

namespace {

/// Weights on their way to balancing a matrix.
template <class T>
class Balance {
 public:
  explicit Balance(Tiles<T> a) : a_(std::move(a)) {}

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
    const auto is_even = [](const std::vector<double>& weights) {
      constexpr double widest_ratio = 1e3;
      return weights.empty() || std::ranges::max(weights) <= widest_ratio * std::ranges::min(weights);
    };
    return !saw_zero_ && is_even(weights_.rows) && is_even(weights_.columns);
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
    const Scaling<T> scaling = Scaling<T>(a_, weights_).seen(side);
    return row_norms_of(a_.seen(side), Join::maximum, &scaling);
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

  Tiles<T> a_;
  Equilibration weights_{std::vector<double>(a_.rows().entries(), 1),
                         std::vector<double>(a_.columns().entries(), 1)};
  /// It may have underflowed.
  bool saw_zero_ = false;
};

}  // namespace

// A sparse matrix has many balanced scalings. The one with the largest determinant is the farthest from
// singular.
template <Scalar T>
Equilibration equilibration(const TileMatrix<T>& a) {
  Balance<T> by_rows(input(a));
  by_rows.one_by_one({});
  if (by_rows.was_mild()) return by_rows.weights();
  Balance<T> by_columns(input(a));
  by_columns.one_by_one(as_transpose);
  Balance<T> by_both(input(a));
  by_both.both_at_once();
  const std::array candidates{&by_rows, &by_columns, &by_both};
  return std::ranges::max(candidates, {}, &Balance<T>::gain)->weights();
}

#define TEGULA_INSTANTIATE(T) template Equilibration equilibration(const TileMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
