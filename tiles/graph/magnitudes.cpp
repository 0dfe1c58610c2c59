#include "tiles/graph/magnitudes.hpp"

#include <cmath>
#include <numeric>

namespace tegula::detail {

std::vector<double> gains_of_rows(const Magnitudes& a) {
  std::vector<double> gains(a.order(), HUGE_VAL);
  for (std::size_t k = 0; k < a.rows.size(); ++k)
    gains[a.rows[k]] = std::min<double>(gains[a.rows[k]], -a.logarithms[k]);
  std::ranges::replace(gains, HUGE_VAL, 0.0);
  return gains;
}

// By CG on the normal equations, whose unknowns are the rows' gains and then the columns'.
Gains least_squares_gains(const Magnitudes& a) {
  constexpr int most_steps = 200;
  constexpr double small_mean_square = 1e-6;
  const Index n = a.order();
  const auto for_each_entry = [&](const auto& visit) {
    for (Vertex j = 0; j < n; ++j) {
      a.for_each_in(j, [&](Vertex i, double logarithm) {
        if (std::isfinite(logarithm)) visit(i, n + j, logarithm);
      });
    }
  };
  std::vector<double> counts(2 * n);
  std::vector<double> residual(2 * n);
  for_each_entry([&](Index i, Index j, double logarithm) {
    for (const Index line : {i, j}) {
      counts[line] += 1;
      residual[line] -= logarithm;
    }
  });
  std::ranges::replace(counts, 0.0, 1.0);
  std::vector<double> gains(2 * n);
  std::vector<double> direction(2 * n);
  std::vector<double> product(2 * n);
  double last = HUGE_VAL;
  for (int step = 0; step < most_steps; ++step) {
    double size = 0;
    for (Index k = 0; k < 2 * n; ++k) size += residual[k] * residual[k] / counts[k];
    if (size <= small_mean_square * static_cast<double>(n)) break;
    for (Index k = 0; k < 2 * n; ++k) direction[k] = residual[k] / counts[k] + size / last * direction[k];
    last = size;
    std::ranges::fill(product, 0);
    for_each_entry([&](Index i, Index j, double /*logarithm*/) {
      for (const Index line : {i, j}) product[line] += direction[i] + direction[j];
    });
    const double length = size / std::inner_product(direction.begin(), direction.end(), product.begin(), 0.0);
    for (Index k = 0; k < 2 * n; ++k) {
      gains[k] += length * direction[k];
      residual[k] -= length * product[k];
    }
  }
  return {{gains.begin(), gains.begin() + n}, {gains.begin() + n, gains.end()}};
}

Gains balanced(const Magnitudes& a, Gains gains) {
  constexpr int steps = 4;
  for (int step = 0; step < steps; ++step) {
    std::vector<double> in_rows(a.order(), -HUGE_VAL);
    std::vector<double> in_columns(a.order(), -HUGE_VAL);
    for (Vertex j = 0; j < a.order(); ++j) {
      a.for_each_in(j, [&](Vertex i, double logarithm) {
        in_rows[i] = std::max(in_rows[i], logarithm + gains.rows[i] + gains.columns[j]);
        in_columns[j] = std::max(in_columns[j], logarithm + gains.rows[i] + gains.columns[j]);
      });
    }
    for (Vertex i = 0; i < a.order(); ++i) {
      gains.rows[i] -= in_rows[i] / 2;
      gains.columns[i] -= in_columns[i] / 2;
    }
  }
  return gains;
}

}  // namespace tegula::detail
