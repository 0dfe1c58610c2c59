#include "core/tuning/kernel_tuning.hpp"

#include <algorithm>
#include <cmath>

namespace tegula::detail {

double KernelTimes::products(double flops) const {
  const Rates rates = has_gpus() ? gpu_rates(common_.gpu_flops) : core_rates;
  return parts_ * parts_ * flops / (0.85 * rates.flops_per_second * workers());
}

double KernelTimes::dense_factor(bool is_definite) const {
  const double passes_per_entry = has_gpus() ? 5e-11 : 2e-8;
  return (is_definite ? 1 : 2) *
         (products(n_ * n_ * n_ / 3) + parts_ * passes_per_entry * n_ * n_ / workers());
}

double KernelTimes::triangular_solves(Index columns) const {
  return products(n_ * n_ * static_cast<double>(columns));
}

// One task takes a cell, so the few large ones leave workers idle. On a GPU each column also costs launches.
double KernelTimes::ulv_factor(std::span<const CellWork> levels) const {
  double seconds = 0;
  for (const auto& [cells, m, k] : levels) {
    const double in_products = 10 * parts_ * parts_ * m * m * m;
    const double with_pivots = parts_ * m * m * k;
    seconds += has_gpus() ? std::ceil(cells / workers()) *
                                    (in_products / (0.1 * common_.gpu_flops) + with_pivots / 2e11) +
                                4e-5 * m
                          : std::ceil(cells / workers()) *
                                (in_products / (0.6 * core_rates.flops_per_second) + with_pivots / 2e9);
  }
  return seconds;
}

double KernelTimes::compression(double dimensions) const {
  const double per_point = has_gpus() ? 1.4e8 / common_.gpu_flops : 1.5e-4;
  return parts_ * parts_ * std::pow(4, dimensions - 2) * per_point * n_ / workers();
}

double KernelTimes::ulv_solves(Index columns) const {
  const double per_entry = has_gpus() ? 2e6 / common_.gpu_flops : 4e-6;
  return parts_ * parts_ * per_entry * n_ * static_cast<double>(columns) / workers();
}

}  // namespace tegula::detail
