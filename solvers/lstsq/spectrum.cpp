#include "solvers/lstsq/spectrum.hpp"

#include "solvers/checked/host_vectors.hpp"

namespace tegula::detail {
namespace {

// The largest eigenvalue of W N W for each diagonal W. Two vectors make an unlucky start rare.
template <class T>
std::vector<double> largest_eigenvalues(const HostOperator<T>& apply,
                                        const std::vector<std::vector<double>>& weights) {
  constexpr int steps = 4;
  constexpr std::size_t each = 2;
  const std::vector<double> ones(weights[0].size(), 1);
  const std::size_t n = ones.size();
  std::vector<T> vectors = random_vectors<T>(ones, std::ssize(weights) * each);
  std::vector<double> found(weights.size());
  const auto weigh = [&] {
    for (std::size_t k = 0; k < weights.size(); ++k)
      weigh_rows(std::span(vectors).subspan(k * each * n, each * n), weights[k]);
  };
  for (int step = 0;; ++step) {
    for (std::size_t j = 0; j < weights.size() * each; ++j) {
      const double norm = weighted_norm(&vectors[j * n], ones);
      if (step > 0) found[j / each] = std::isfinite(norm) ? std::max(found[j / each], norm) : HUGE_VAL;
      for (T& entry : std::span(vectors).subspan(j * n, n))
        entry = std::isnormal(norm) ? entry / static_cast<Real<T>>(norm) : T{};
    }
    if (step == steps) return found;
    weigh();
    apply(vectors);
    weigh();
  }
}

}  // namespace

template <class T>
Spectrum weights_for(const std::vector<double>& norms, const std::vector<int>& exponents,
                     const LstsqOptions& options) {
  // A wider one would take over a quarter of the digits that the threshold leaves.
  constexpr double widest_spread = DoubleScalar<T> ? 1e4 : 16;
  const auto users_norm = [&](std::size_t j) {
    return std::ldexp(static_cast<long double>(norms[j]), -exponents[j]);
  };
  long double largest = 0;
  long double smallest = HUGE_VALL;
  for (std::size_t j = 0; j < norms.size(); ++j) {
    largest = std::max(largest, users_norm(j));
    if (norms[j] > 0) smallest = std::min(smallest, users_norm(j));
  }
  Spectrum spectrum;
  spectrum.is_scaled = !options.threshold && largest > widest_spread * smallest;
  spectrum.unit = spectrum.is_scaled ? 1 : largest;
  for (std::size_t j = 0; j < norms.size(); ++j) {
    const bool is_zero = norms[j] == 0;
    const double share = spectrum.is_scaled || is_zero ? 1 : static_cast<double>(users_norm(j) / largest);
    spectrum.scaled.weights.push_back(is_zero ? 1 : 1 / norms[j]);
    spectrum.judged.weights.push_back(std::max(share, epsilon<T> * epsilon<T>) * spectrum.scaled.weights[j]);
  }
  return spectrum;
}

template <class T>
void estimate_largest(const HostOperator<T>& multiply, const std::vector<SingularValues*>& all) {
  std::vector<std::vector<double>> weights;
  weights.reserve(all.size());
  for (const SingularValues* values : all) weights.push_back(values->weights);
  for (std::size_t k = 0; const double found : largest_eigenvalues(multiply, weights))
    all[k++]->largest = std::sqrt(found);
}

template <class T>
void estimate_smallest(const HostOperator<T>& solve, const std::vector<SingularValues*>& all) {
  std::vector<std::vector<double>> weights;
  for (const SingularValues* values : all) {
    for (double& weight : weights.emplace_back(values->weights)) weight = 1 / weight;
  }
  for (std::size_t k = 0; const double found : largest_eigenvalues(solve, weights))
    all[k++]->smallest = 1 / std::sqrt(found);
}

#define TEGULA_INSTANTIATE(T)                                                                  \
  template Spectrum weights_for<T>(const std::vector<double>&, const std::vector<int>&,        \
                                   const LstsqOptions&);                                       \
  template void estimate_largest(const HostOperator<T>&, const std::vector<SingularValues*>&); \
  template void estimate_smallest(const HostOperator<T>&, const std::vector<SingularValues*>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
