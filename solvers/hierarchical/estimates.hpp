#pragma once

#include <cmath>
#include <numeric>
#include <vector>

#include "tegula/ulv.hpp"

namespace tegula::detail {

/// That of independent samples, within five standard errors. A few probes of a trace are far from normal.
inline Estimate mean_of(const std::vector<double>& samples) {
  const auto count = static_cast<double>(samples.size());
  const double mean = std::reduce(samples.begin(), samples.end()) / count;
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return {mean, 5 * std::sqrt(squares / (count - 1) / count)};
}

}  // namespace tegula::detail
